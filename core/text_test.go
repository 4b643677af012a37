package core

import (
	"encoding/json"
	"fmt"
	"hash/maphash"
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"a", "a", true}, {"a", "ab", false}, {"*", "a/b", true}, {"qwen/*", "qwen/a/b", true}, {"qwen/*", "evil/qwen/a", false},
		{"*:cloud", "a:cloud", true}, {"*:cloud", "a:cloudy", false}, {"a*a", "a", false}, {"a*b*c", "axbxc", true}, {"a*b*c", "acb", false}, {"a.?", "abc", false},
	} {
		if got := Match(c.pattern, c.name); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.name, got)
		}
	}
}

func TestClean(t *testing.T) {
	for outside, want := range map[string]string{
		"模型": "模型", "a\x1b[2J": "a?[2J", "\r\a\b": "???", "\u202eab": "?ab", "\u009b": "?", "12345": "12345", "1234模6": "1234…",
	} {
		if got := Clean(outside, 5); got != want {
			t.Errorf("Clean(%q) = %q, want %q", outside, got, want)
		}
	}
}

func TestTextSurvivesEscaping(t *testing.T) {
	const plain = "a\"\\\n\x00é🌍"
	if got := Escape(plain).String(); got != plain {
		t.Errorf("got %q", got)
	}
}

func TestASecretCannotBePrinted(t *testing.T) {
	holder := struct{ Shown, hidden Secret }{NewSecret("CANARY"), NewSecret("CANARY")}
	encoded, _ := json.Marshal(holder)
	if printed := fmt.Sprintf("%v %+v %#v %s", holder, holder, holder, encoded); strings.Contains(printed, "CANARY") {
		t.Error(printed)
	}
}

func TestTheEstimateDoesNotDependOnEscaping(t *testing.T) {
	estimate := func(letter string) int {
		request := Request{Messages: []Message{{Parts: []Part{{Data: Text(strings.Repeat(letter, 30_000))}}}}}
		return request.Needs(Caller{}, maphash.MakeSeed()).PromptTokens
	}
	if plain, escaped := estimate("м"), estimate(`\u043c`); escaped > plain*11/10 || escaped < plain*9/10 {
		t.Errorf("plain %d, escaped %d", plain, escaped)
	}
}

func TestCleanKeepsPersianSpelling(t *testing.T) {
	const word = "می\u200cخواهم"
	if got := Clean(word+"\u202e", 20); got != word+"?" {
		t.Errorf("%q", got)
	}
}
