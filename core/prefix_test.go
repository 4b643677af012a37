package core

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// chatOf is a system prompt, and then the user and the assistant in turn.
func chatOf(texts ...string) *Request {
	request := &Request{Messages: []Message{{Role: RoleSystem, Parts: []Part{{Data: Text(texts[0])}}}}}
	for i, text := range texts[1:] {
		request.Messages = append(request.Messages, Message{Role: []Role{RoleUser, RoleAssistant}[i%2], Parts: []Part{{Data: Text(text)}}})
	}
	return request
}

func TestPromptsAreComparedByTheirHashes(t *testing.T) {
	seed := maphash.MakeSeed()
	of := func(texts ...string) Needs { return chatOf(texts...).Needs(Caller{}, seed) }
	rapid.Check(t, func(t *rapid.T) {
		var texts []string
		for i := range 2 * rapid.IntRange(1, 60).Draw(t, "turns") {
			texts = append(texts, fmt.Sprint(i)+strings.Repeat("x", rapid.IntRange(0, 3*stepSize).Draw(t, "length")))
		}
		turn, next := of(texts...), of(append(slices.Clip(texts), "answer", strings.Repeat("y", 20*stepSize))...)
		if !next.Prefix.Extends(turn.Prefix) || turn.Prefix.Extends(next.Prefix) || next.Thread.Resumes != turn.Thread.Ending || next.Thread.Opening != turn.Thread.Opening {
			t.Fatal("the next turn is not known for one")
		}

		changed := rapid.IntRange(0, len(texts)-1).Draw(t, "changed")
		common := 0
		if changed > 0 {
			common = of(texts[:changed]...).InputTokens
		}
		texts[changed] = "!" + texts[changed]
		if shared := of(texts...).Prefix.Shared(turn.Prefix); shared > common || shared < common/2 {
			t.Fatalf("%d tokens are thought shared, and %d are", shared, common)
		}
	})
}

func TestALongMessageIsComparedInSteps(t *testing.T) {
	seed, document := maphash.MakeSeed(), strings.Repeat("word ", 2<<20)
	a, b := chatOf("", document+"why?").Needs(Caller{}, seed), chatOf("", document+"how?").Needs(Caller{}, seed)
	if shared := a.Prefix.Shared(b.Prefix); shared < a.InputTokens*4/5 || shared == a.InputTokens || len(a.Prefix) > 48 {
		t.Errorf("%d of %d tokens are shared, by %d marks", shared, a.InputTokens, len(a.Prefix))
	}
	if rekeyed := chatOf("", document+"why?").Needs(Caller{}, maphash.MakeSeed()); rekeyed.Prefix.Shared(a.Prefix) > 0 {
		t.Error("the hashes do not depend on the key")
	}
}

func BenchmarkNeeds(b *testing.B) {
	for _, c := range []struct {
		name           string
		messages, each int
	}{{"small", 1, 40}, {"100KB", 42, 2400}, {"1MB", 42, 24_000}, {"10MB", 42, 240_000}} {
		b.Run(c.name, func(b *testing.B) {
			request, seed := chatOf(slices.Repeat([]string{strings.Repeat("x", c.each)}, c.messages)...), maphash.MakeSeed()
			b.ReportAllocs()
			for b.Loop() {
				request.Needs(Caller{}, seed)
			}
		})
	}
}
