package core

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"unsafe"
)

// stepSize is the most text between two places at which prompts can be compared.
const stepSize = 4096

// A Prefix stands for a prompt, so that two can be compared without their text. It holds
// hashes of ever longer starts of the prompt, under a key that ends with the process.
type Prefix []mark

type mark struct {
	hash         uint64 // of all up to here
	step, tokens uint32
}

// Tokens is the estimated length of the prompt.
func (p Prefix) Tokens() int {
	if len(p) == 0 {
		return 0
	}
	return int(p[len(p)-1].tokens)
}

// Shared is how many tokens the two prompts are known to start with in common.
func (p Prefix) Shared(other Prefix) (tokens int) {
	for len(p) > 0 && len(other) > 0 {
		switch ours, theirs := p[0], other[0]; {
		case ours.step < theirs.step:
			p = p[1:]
		case ours.step > theirs.step:
			other = other[1:]
		case ours.hash != theirs.hash:
			return tokens
		default:
			tokens, p, other = int(ours.tokens), p[1:], other[1:]
		}
	}
	return tokens
}

// Extends reports whether the prompt starts with the whole of an earlier one.
func (p Prefix) Extends(earlier Prefix) bool { return p.Shared(earlier) == earlier.Tokens() }

// A Thread holds the keyed hashes by which the turns of a conversation find each other.
type Thread struct {
	Answers int // in the history
	// Ending is of the last two messages, and Resumes is the Ending that the turn
	// before had. They hold when a client rewrites or drops what came earlier.
	Ending, Resumes uint64
	Opening         uint64 // of all before the first answer
	// Session is of the agent's own id, if it sent one. Requests without tools have
	// their own, since agents ask for titles and summaries under the same id.
	Session uint64
}

// A chain takes in a prompt, in the order in which a model reads it.
type chain struct {
	seed    maphash.Seed
	size    int    // in bytes of plain text
	message uint64 // the hash of the message so far
	at      mark
	marks   []mark
}

// link is the hash of two hashes, in their order. Each is keyed, so this need only mix.
func link(first, second uint64) uint64 {
	return (bits.RotateLeft64(first, 27) ^ second) * 0x9e3779b97f4a7c15
}

// hash views the bytes as a string, which is hashed in one call and not in blocks of 128.
func (c *chain) hash(data []byte) uint64 {
	return maphash.Comparable(c.seed, unsafe.String(unsafe.SliceData(data), len(data)))
}

// add takes in data that counts as so many bytes of text.
func (c *chain) add(data []byte, size int) {
	c.message, c.size = link(c.message, c.hash(data)), c.size+size
}

func (c *chain) addText(text Text) {
	for block := range slices.Chunk(text, stepSize) {
		if c.add(block, plainSize(block)); len(block) == stepSize {
			c.step()
		}
	}
}

// step is marked if it changes the first three bits of the count of tokens. Prompts that start
// alike then have marks at the same steps, and only four more for each doubling of their length.
func (c *chain) step() {
	before := c.at.tokens
	c.at = mark{link(c.at.hash, c.message), c.at.step + 1, uint32(c.size / bytesPerToken)}
	if rest := max(bits.Len32(c.at.tokens)-3, 0); before>>rest != c.at.tokens>>rest {
		c.mark()
	}
}

func (c *chain) mark() {
	if last := len(c.marks) - 1; c.at.step > 0 && (last < 0 || c.marks[last] != c.at) {
		c.marks = append(c.marks, c.at)
	}
}

// end closes a message, and returns the hash of it alone.
func (c *chain) end() (message uint64) {
	c.step()
	message, c.message = c.message, 0
	return message
}

func (c *chain) addTools(tools []Tool) {
	for i := range tools {
		tool := &tools[i]
		c.add(tool.Name, len(tool.Name))
		c.add(tool.Description, len(tool.Description))
		c.add(tool.Parameters, len(tool.Parameters))
	}
	if len(tools) > 0 {
		c.end()
	}
}

func (c *chain) addMessage(message *Message) (hash uint64) {
	c.message, c.size = maphash.String(c.seed, string(message.Role)), c.size+tokensPerMessage*bytesPerToken
	for i := range message.Parts {
		if part := &message.Parts[i]; part.isMedia() {
			c.add(part.Data, tokensPerMedia*bytesPerToken)
		} else {
			c.addText(part.Data)
		}
	}
	for i := range message.Calls {
		call := &message.Calls[i]
		c.add(call.Name, len(call.Name))
		c.addText(call.Arguments)
	}
	return c.end()
}

// trace hashes the prompt. Templates put the tools after the system prompt, so the chain does too.
func (r *Request) trace(session string, seed maphash.Seed) (Prefix, Thread) {
	var thread Thread
	c := chain{seed: seed, marks: make([]mark, 0, min(len(r.Messages)+len(r.Tools), 24))}
	id := maphash.String(seed, session)
	if session != "" {
		thread.Session = link(id, uint64(min(len(r.Tools), 1)))
	}

	dialogue := r.Messages
	for len(dialogue) > 0 && dialogue[0].Role == RoleSystem {
		c.addMessage(&dialogue[0])
		dialogue = dialogue[1:]
	}
	c.addTools(r.Tools)
	c.mark() // all that an agent's conversations have in common

	var last, beforeLast uint64
	var resumed mark // where the turn before ended
	for i := range dialogue {
		if dialogue[i].Role == RoleAssistant && (i == 0 || dialogue[i-1].Role != RoleAssistant) {
			thread.Answers, thread.Resumes, resumed = thread.Answers+1, thread.Ending, c.at
		}
		last, beforeLast = c.addMessage(&dialogue[i]), last
		if thread.Ending = link(link(id, beforeLast), last); thread.Answers == 0 {
			thread.Opening = link(id, c.at.hash)
		}
	}
	if len(r.Suffix) > 0 {
		c.addText(r.Suffix)
		c.end()
	}
	c.mark()
	if at, marked := slices.BinarySearchFunc(c.marks, resumed.step, func(m mark, step uint32) int { return int(m.step) - int(step) }); !marked && resumed.step > 0 {
		c.marks = slices.Insert(c.marks, at, resumed)
	}
	return c.marks, thread
}
