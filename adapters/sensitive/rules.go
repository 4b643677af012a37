package sensitive

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/coregx/ahocorasick"
	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

type ruleSet struct {
	Rules     []*rule
	Allowlist *allowlist

	keywords  *ahocorasick.Automaton
	byKeyword [][]*rule
}

type rule struct {
	ID, Path    string
	Regex       pattern
	SecretGroup int
	Entropy     float64
	Keywords    []string
	Allowlists  []*allowlist
}

// An allowlist describes what a rule finds that is no secret.
type allowlist struct {
	RegexTarget, Condition string
	Regexes                []pattern
	Stopwords              []string
}

// A pattern is compiled when it is first needed, which most never are.
type pattern struct{ compiled func() *regexp.Regexp }

func (p *pattern) UnmarshalText(text []byte) error {
	// Many rules open by skipping up to 50 characters of a name. That finds nothing more, and costs fifty times the work.
	source := strings.ReplaceAll(string(text), `[\w.-]{0,50}?`, "")
	p.compiled = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
	return nil
}

// ownRules find what the library has no rule for, and a prompt may well hold.
const ownRules = `
[[rules]]
id = "groq-api-key"
regex = '\bgsk_[A-Za-z0-9]{52}\b'
keywords = ["gsk_"]
entropy = 3.0

[[rules]]
id = "openrouter-api-key"
regex = '\bsk-or-v1-[0-9a-f]{64}\b'
keywords = ["sk-or-v1-"]
entropy = 3.0

[[rules]]
id = "password-in-url"
regex = '://[^\s:/@]*:([^\s/@${}<>]{10,})@'
keywords = ["://"]
entropy = 3.0
`

// loadRules panics only if the library's own rules are broken, which a test would show.
func loadRules() *ruleSet {
	set := new(ruleSet)
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig+ownRules), set); err != nil {
		panic(err)
	}
	set.Rules = slices.DeleteFunc(set.Rules, func(r *rule) bool { return r.Path != "" }) // a prompt has no file name
	var keywords []string
	for _, r := range set.Rules {
		for _, keyword := range r.Keywords {
			at := slices.Index(keywords, strings.ToLower(keyword))
			if at < 0 {
				at, keywords, set.byKeyword = len(keywords), append(keywords, strings.ToLower(keyword)), append(set.byKeyword, nil)
			}
			set.byKeyword[at] = append(set.byKeyword[at], r)
		}
	}
	var err error
	if set.keywords, err = ahocorasick.NewBuilder().AddStrings(keywords).Build(); err != nil {
		panic(err)
	}
	return set
}

func (r *rule) finds(text []byte, global *allowlist) bool {
	for _, groups := range r.Regex.compiled().FindAllSubmatch(text, -1) {
		match, secret := groups[0], groups[r.SecretGroup]
		if at := slices.IndexFunc(groups[1:], func(group []byte) bool { return len(group) > 0 }); r.SecretGroup == 0 && at >= 0 {
			secret = groups[1+at]
		}
		excuses := func(list *allowlist) bool { return list.excuses(match, secret) }
		if entropy(secret) > r.Entropy && !excuses(global) && !slices.ContainsFunc(r.Allowlists, excuses) {
			return true
		}
	}
	return false
}

func (a *allowlist) excuses(match, secret []byte) bool {
	if strings.EqualFold(a.Condition, "and") { // it needs a file name too
		return false
	}
	target, folded := secret, bytes.ToLower(secret)
	if a.RegexTarget != "" {
		target = match
	}
	return slices.ContainsFunc(a.Stopwords, func(word string) bool { return bytes.Contains(folded, []byte(word)) }) ||
		slices.ContainsFunc(a.Regexes, func(p pattern) bool { return p.compiled().Match(target) })
}

// entropy is Shannon's, in bits a byte.
func entropy(text []byte) (bits float64) {
	var counts [256]int
	for _, c := range text {
		counts[c]++
	}
	for _, count := range counts {
		if share := float64(count) / float64(len(text)); count > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
