// Package scripted writes tiny GGUF models, and Modelfiles for them, that
// real inference servers load and that always give the same answer.
//
// Attention and feed-forward weights are zero, so the next token depends only
// on the last one. A token's embedding is a one-hot vector naming a state, and
// the output matrix maps each state to the token that follows it.
package scripted

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	contextLength = 32768
	width         = 64 // embedding size, and so the number of states
	certainty     = 10 // RMS norm scales this by sqrt(width), giving a logit of 80

	unknownID, bosID, eosID, firstByteID = 0, 1, 2, 3

	// toolResultCue ends the prompt when the last message is a tool result.
	// Every other prompt ends with a newline.
	toolResultCue = ':'
)

// The marks around the parts of a fill-in-the-middle prompt, which ends with the last.
const fimPrefix, fimSuffix, fimMiddle = "<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>"

// Write puts NAME.gguf and NAME.Modelfile in dir, for each of the named models.
func Write(dir string, names ...string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, name := range names {
		at := slices.IndexFunc(models, func(m model) bool { return m.name == name })
		if at < 0 {
			return fmt.Errorf("no scripted model is named %q", name)
		}
		if err := models[at].write(dir); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (m model) write(dir string) error {
	net, err := m.compile()
	if err != nil {
		return err
	}
	base := filepath.Join(dir, m.name)
	if err := os.WriteFile(base+".gguf", m.gguf(net), 0o644); err != nil {
		return err
	}
	return os.WriteFile(base+".Modelfile", []byte(m.modelfile()), 0o644)
}

// SentencePiece token kinds, as GGUF numbers them.
const kindNormal, kindUnknown, kindControl, kindByte = 1, 2, 3, 6

// A network is a vocabulary and the state machine that runs over it.
type network struct {
	tokens  []string
	kinds   []int32
	stateOf []int // by token; state 0 is "not in a script"
	next    []int // by state: the token to emit
}

func (n *network) addToken(text string, kind int32) (id int) {
	n.tokens = append(n.tokens, strings.ReplaceAll(text, " ", "▁"))
	n.kinds = append(n.kinds, kind)
	n.stateOf = append(n.stateOf, 0)
	return len(n.tokens) - 1
}

// addState gives a token a state of its own, which at first leads to EOS.
func (n *network) addState(token int) (state int) {
	n.stateOf[token] = len(n.next)
	n.next = append(n.next, eosID)
	return n.stateOf[token]
}

// addScript chains the script's tokens on from state and returns the last state.
func (n *network) addScript(state int, script []string) int {
	for _, text := range script {
		id := n.addToken(text, kindNormal)
		n.next[state] = id
		state = n.addState(id)
	}
	return state
}

func (m model) compile() (*network, error) {
	n := &network{next: []int{eosID}}
	n.addToken("<unk>", kindUnknown)
	n.addToken("<s>", kindControl)
	n.addToken("</s>", kindControl)
	for b := range 256 {
		n.addToken(fmt.Sprintf("<0x%02X>", b), kindByte)
	}
	n.addToken(" ", kindNormal) // otherwise a space costs the three bytes of "▁"

	last := n.addScript(0, m.reply)
	if m.loops {
		n.next[last] = n.next[0]
	}
	if m.afterTool != nil {
		n.addScript(n.addState(firstByteID+toolResultCue), m.afterTool)
	}
	if m.infill != nil {
		n.addToken(fimPrefix, kindControl)
		n.addToken(fimSuffix, kindControl)
		n.addScript(n.addState(n.addToken(fimMiddle, kindControl)), m.infill)
	}
	if m.embeds { // mean pooling then yields a histogram of the input's bytes
		for id := range n.stateOf {
			n.stateOf[id] = id % width
		}
	}

	if len(n.next) > width {
		return nil, fmt.Errorf("scripts need %d states, only %d fit", len(n.next), width)
	}
	for id, text := range n.tokens {
		if slices.Index(n.tokens, text) != id {
			return nil, fmt.Errorf("token %q appears twice", text)
		}
	}
	return n, nil
}

// modelfile holds the Go template from which Ollama infers capabilities and tags.
func (m model) modelfile() string {
	from := "FROM ./" + m.name + ".gguf\n"
	if m.embeds {
		return from
	}
	var tools, thinking, calls, cue string
	if m.thinks {
		thinking = `{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}`
	}
	if m.afterTool != nil {
		tools = "{{ range .Tools }}{{ json . }}\n{{ end }}{{ $role := `` }}"
		calls = "{{ $role = .Role }}{{ if .ToolCalls }}{{ range .ToolCalls }}<tool_call>\n" +
			`{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}` +
			"\n</tool_call>{{ end }}{{ end }}"
		cue = "{{ if eq $role `tool` }}" + string(toolResultCue) + "{{ end }}"
	}
	template := tools + "{{ range .Messages }}[{{ .Role }}]\n" + thinking + "{{ .Content }}" + calls + "\n{{ end }}[assistant]\n" + cue
	if m.infill != nil {
		template = "{{ if .Suffix }}" + fimPrefix + "{{ .Prompt }}" + fimSuffix + "{{ .Suffix }}" + fimMiddle + "{{ else }}" + template + "{{ end }}"
	}
	return from + `TEMPLATE """` + template + `"""` + "\n"
}

// jinja is the same chat format for llama-server, which reads it from the GGUF.
func (m model) jinja() string {
	var tools, thinking, calls, cue string
	if m.thinks {
		thinking = `{% if m.reasoning_content %}<think>{{ m.reasoning_content }}</think>{% endif %}`
	}
	if m.afterTool != nil {
		tools = `{% for t in tools or [] %}{{ (t | tojson) + '\n' }}{% endfor %}`
		calls = `{% for c in m.tool_calls or [] %}{{ '<tool_call>\n{"name": "' + c.function.name + '", "arguments": ' }}` +
			`{{ c.function.arguments | tojson }}{{ '}\n</tool_call>' }}{% endfor %}`
		cue = `{% if messages[-1].role == 'tool' %}` + string(toolResultCue) + `{% endif %}`
	}
	return tools + `{% for m in messages %}{{ '[' + m.role + ']\n' }}` + thinking + `{{ m.content or '' }}` + calls +
		`{{ '\n' }}{% endfor %}{% if add_generation_prompt %}{{ '[assistant]\n' }}` + cue + `{% endif %}`
}

func (m model) gguf(n *network) []byte {
	var f ggufFile
	f.set("general.architecture", "llama")
	f.set("general.name", m.name)
	f.set("general.file_type", uint32(0)) // all F32
	f.set("llama.context_length", uint32(cmp.Or(m.window, contextLength)))
	f.set("llama.embedding_length", uint32(width))
	f.set("llama.feed_forward_length", uint32(width))
	f.set("llama.block_count", uint32(1))
	f.set("llama.attention.head_count", uint32(1))
	f.set("llama.attention.head_count_kv", uint32(1))
	f.set("llama.attention.layer_norm_rms_epsilon", float32(1e-6))
	f.set("tokenizer.ggml.model", "llama")
	f.set("tokenizer.ggml.tokens", n.tokens)
	f.set("tokenizer.ggml.token_type", n.kinds)
	f.set("tokenizer.ggml.scores", make([]float32, len(n.tokens)))
	f.set("tokenizer.ggml.unknown_token_id", uint32(unknownID))
	f.set("tokenizer.ggml.bos_token_id", uint32(bosID))
	f.set("tokenizer.ggml.eos_token_id", uint32(eosID))
	f.set("tokenizer.ggml.add_space_prefix", false)
	if m.infill != nil {
		f.set("tokenizer.ggml.fim_pre_token_id", uint32(slices.Index(n.tokens, fimPrefix)))
		f.set("tokenizer.ggml.fim_suf_token_id", uint32(slices.Index(n.tokens, fimSuffix)))
		f.set("tokenizer.ggml.fim_mid_token_id", uint32(slices.Index(n.tokens, fimMiddle)))
	}
	if m.embeds {
		f.set("llama.pooling_type", uint32(1)) // mean; its presence marks an embedding model
	} else {
		f.set("tokenizer.chat_template", m.jinja())
	}

	embeddings := make([]float32, len(n.tokens)*width)
	if m.embeds { // so that a shortened vector is never all zero
		embeddings = slices.Repeat([]float32{0.01}, len(embeddings))
	}
	for token, state := range n.stateOf {
		embeddings[token*width+state] = 1
	}
	output := make([]float32, len(n.tokens)*width)
	for state, token := range n.next {
		output[token*width+state] = certainty
	}
	f.addTensor("token_embd", embeddings, width, len(n.tokens))
	f.addTensor("output", output, width, len(n.tokens))
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		f.addTensor(name, slices.Repeat([]float32{1}, width), width)
	}
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"} {
		f.addTensor("blk.0."+name, make([]float32, width*width), width, width)
	}
	return f.encode()
}
