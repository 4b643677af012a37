package routing

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"signalbox/core"
)

func provider(name string, locality core.Locality, health core.Health, models ...core.Model) *core.Provider {
	p := &core.Provider{Name: name, Locality: locality, Health: health, Listed: true, Slots: 1, Models: models}
	for i := range models {
		if p.Place(&models[i]); models[i].Capabilities == 0 {
			models[i].Capabilities = core.AllCapabilities
		}
	}
	return p
}

func local(name string, models ...core.Model) *core.Provider {
	return provider(name, core.Local, core.Healthy, models...)
}

// busy gives the provider's first model so many running turns.
func busy(p *core.Provider, turns int) *core.Provider {
	model := &p.Models[0]
	model.Track = core.NewTrack(p, model)
	for ahead := range turns {
		p.Running = append(p.Running, &core.Turn{Track: model.Track, Outlook: core.Outlook{Ahead: ahead}})
	}
	return p
}

func worldOf(providers ...*core.Provider) World {
	return World{Policy: core.LocalPreferred, Providers: providers, Rules: Rules{
		Allow:   []core.AllowRule{{Provider: "cloud", Models: []string{"*"}}},
		Aliases: []core.Alias{{Name: "alias", Targets: []string{"r", "cold", "warm"}}},
	}}
}

func TestRank(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2027, 1, n, 0, 0, 0, 0, time.UTC) }
	warm, cold := core.Model{ID: "warm", Loaded: true}, core.Model{ID: "cold"}
	cloud := provider("cloud", core.Remote, core.Healthy, core.Model{ID: "r"})
	for _, c := range []struct {
		name, asked string
		world       World
		want        string
	}{
		{"warm, then cold, then remote", "auto", worldOf(cloud, local("a", cold, warm)), "a/warm[model_warm] a/cold[model_cold] cloud/r[remote_fallback]"},
		{"degraded stays before remote, and down goes last", "auto",
			worldOf(provider("down", core.Local, core.Down, warm), provider("ill", core.Local, core.Degraded, warm), cloud, local("a", cold)),
			"a/cold[model_cold] ill/warm[model_warm provider_degraded] cloud/r[remote_fallback] down/warm[model_warm provider_down]"},
		{"an alias's order, within local before remote", "alias", worldOf(cloud, local("a", warm, cold)),
			"a/cold[alias_order model_cold] a/warm[alias_order model_warm] cloud/r[alias_order remote_fallback]"},
		{"ties by config order", "warm", worldOf(local("b", warm), local("a", warm)), "b/warm[requested_by_name model_warm] a/warm[requested_by_name model_warm]"},
		{"a queue", "warm", worldOf(busy(local("busy", warm), 2), local("idle", warm)),
			"idle/warm[requested_by_name model_warm] busy/warm[requested_by_name model_warm queued]"},
		{"a loaded model before one that is quicker for being small", "auto", worldOf(local("a", core.Model{ID: "tiny", Size: 1}, core.Model{ID: "big", Loaded: true, Size: 1 << 37})),
			"a/big[model_warm] a/tiny[model_cold]"},
		{"and so even while it is busy", "auto", worldOf(busy(local("a", core.Model{ID: "big", Loaded: true, Size: 1 << 37}), 1), local("b", core.Model{ID: "tiny", Size: 1})),
			"a/big[model_warm queued] b/tiny[model_cold]"},
		{"nothing loaded: last used", "auto", worldOf(local("a", core.Model{ID: "new", Installed: day(9)}, core.Model{ID: "used", LastUsed: day(1), Size: 1 << 36})),
			"a/used[model_cold last_used] a/new[model_cold]"},
		{"nothing used: last installed", "auto", worldOf(local("a", core.Model{ID: "old", Installed: day(1)}, core.Model{ID: "new", Installed: day(2)})),
			"a/new[model_cold last_installed] a/old[model_cold]"},
		{"a model that failed goes behind its neighbours", "auto",
			worldOf(provider("a", core.Local, core.Degraded, core.Model{ID: "warm", Loaded: true, FailedLately: true}, cold)),
			"a/cold[model_cold provider_degraded] a/warm[model_warm provider_degraded]"},
	} {
		var got []string
		for _, candidate := range Route(&core.Needs{Model: c.asked, InputTokens: 1000}, c.world).Candidates {
			got = append(got, fmt.Sprint(candidate.Selection, candidate.Reasons))
		}
		if got := strings.ReplaceAll(strings.Join(got, " "), " [", "["); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestARefusalNamesWhatTheClientCanMend(t *testing.T) {
	world := worldOf(local("a", core.Model{ID: "small", MaxContext: 1000, Capabilities: core.CanChat}, core.Model{ID: "big:cloud"}, core.Model{ID: "embed", Capabilities: core.CanEmbed}))
	world.Policy = core.LocalOnly
	for want, needs := range map[string]core.Needs{
		"prompt is too long: 5000 tokens > 1000 maximum":                                             {Model: "auto", Capabilities: core.CanChat, PromptTokens: 5000},
		"No route among 3 models: 1 remote_blocked_by_policy, 2 capability_missing. a/small (tools)": {Model: "auto", Capabilities: core.CanChat | core.CanUseTools},
	} {
		if got := Route(&needs, world).Refusal; got == nil || !strings.HasPrefix(got.Message, want) {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestWindow(t *testing.T) {
	for _, c := range []struct{ loaded, limit, prompt, maxTokens, atLeast, want int }{
		{0, 65536, 100, 0, 0, 0},
		{0, 2048, 100, 0, 0, 2048},
		{0, 65536, 100, 0, 4097, 8192},
		{4096, 65536, 3000, 32000, 0, 4096},
		{4096, 65536, 3500, 0, 0, 8192},
		{4096, 65536, 3500, 10, 0, 4096},
		{32768, 65536, 1, 0, 0, 32768},
		{4096, 20000, 19000, 0, 0, 20000},
	} {
		model := core.Model{BaseWindow: 4096, Window: c.loaded, MaxContext: c.limit}
		if got, _ := Window(&core.Needs{PromptTokens: c.prompt, MaxTokens: c.maxTokens}, &model, c.atLeast); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
