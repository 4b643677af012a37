package openai

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"signalbox/adapters/upstream"
	"signalbox/core"
	"signalbox/core/wire"
	"signalbox/core/wire/chat"
	"signalbox/core/wire/rawjson"
)

// The inference engines that are recognised.
const (
	llamaCpp = "llama.cpp"
	vLLM     = "vllm"
	lmStudio = "lmstudio"
)

// A Prober asks one server what it is and holds. It is not safe for concurrent use.
type Prober struct {
	Client *upstream.Client
	// IDPrefix is what the server's list puts before each id, and requests leave out.
	IDPrefix string

	gaps        gapLayout
	notLMStudio bool // so that a server is not asked again for a route that it lacks
}

// Probe implements half of core.Backend.
func (p *Prober) Probe(ctx context.Context) (core.Inventory, error) {
	d := newDriver(p.Client, &p.gaps)
	inventory := core.Inventory{Driver: d, Fields: fieldRules}

	route := p.Client.Versioned("/models")
	reply, err := p.Client.Get(ctx, route)
	list := reply.Body.Get("data")
	if err == nil && list.Kind() != rawjson.Array {
		err = upstream.Misshapen(route.Path)
	}
	if failure := core.AsFailure(err); failure != nil {
		if failure.Outcome != core.OutcomeBadReply && failure.Outcome != core.OutcomeAuthFailed {
			return core.Inventory{}, err
		}
		inventory.Trouble = failure.Message // some servers chat, but list nothing
		return inventory, nil
	}
	for _, entry := range list.Items() {
		model := listedModel(entry)
		if model.ID = strings.TrimPrefix(model.ID, p.IDPrefix); model.ID != "" {
			inventory.Models = append(inventory.Models, model)
		}
	}

	switch owner := soleOwner(list); {
	case reply.FromSignalbox:
		d.engine = wire.ServerName
	case ownsAny("library", list):
		// Through /v1 Ollama cuts prompts silently, and does not say which models it forwards.
		return core.Inventory{}, &core.Failure{Outcome: core.OutcomeBadReply, Message: "it is Ollama, but its /api routes do not answer"}
	case owner == "llamacpp":
		d.engine = llamaCpp
		d.quirks = chat.Quirks{PlainToolChoice: true, SchemaOnly: true, EffortInTemplate: true}
		if len(inventory.Models) == 1 && !list.First().Get("status").Present() { // in router mode, asking loads the model
			p.readProps(ctx, &inventory)
		}
	case owner == "vllm":
		d.engine = vLLM
	case p.readLMStudio(ctx, &inventory):
		d.engine = lmStudio
		d.quirks = chat.Quirks{PlainToolChoice: true, SchemaOnly: true}
	}
	if d.engine == vLLM || d.engine == lmStudio { // one refuses a suffix, and the other ignores it
		for i := range inventory.Models {
			inventory.Models[i].Capabilities &^= core.CanFill
		}
	}
	inventory.Engine, inventory.RunsModels = d.engine, d.engine != "" && d.engine != wire.ServerName
	return inventory, nil
}

// listedModel reads an entry of /v1/models, with what llama.cpp, vLLM, OpenRouter and Groq add to it.
func listedModel(entry rawjson.Value) core.Model {
	meta, state := entry.Get("meta"), entry.Get("status").Get("value")
	return core.Model{
		ID:           entry.Get("id").String(),
		Capabilities: core.AllCapabilities,
		MaxContext:   meta.Get("n_ctx").Or(entry.Get("max_model_len")).Or(entry.Get("context_length")).Or(entry.Get("context_window")).Count(),
		Size:         int64(meta.Get("size").Float()),
		Price:        listedPrice(entry.Get("pricing")),
		Loaded:       !state.Present() || state.Is("loaded"),
	}
}

// listedPrice reads OpenRouter's form alone: strings, in dollars a token. Other lists use other units.
func listedPrice(pricing rawjson.Value) *core.Price {
	dollars := func(name string) (float64, bool) {
		amount, err := strconv.ParseFloat(pricing.Get(name).String(), 64)
		return amount, err == nil && amount >= 0 && amount < 1000 // -1 means that it varies
	}
	input, hasInput := dollars("prompt")
	output, hasOutput := dollars("completion")
	if !hasInput || !hasOutput {
		return nil
	}
	price := &core.Price{Input: input * 1e6, CachedInput: input * 1e6, Output: output * 1e6}
	if cached, ok := dollars("input_cache_read"); ok {
		price.CachedInput = cached * 1e6
	}
	if each, ok := dollars("request"); ok {
		price.Request = each
	}
	return price
}

// soleOwner is the owned_by of every entry. A gateway's entries have many.
func soleOwner(list rawjson.Value) string {
	owner := list.First().Get("owned_by").String()
	for _, entry := range list.Items() {
		if !entry.Get("owned_by").Is(owner) {
			return ""
		}
	}
	return owner
}

func ownsAny(owner string, list rawjson.Value) bool {
	for _, entry := range list.Items() {
		if entry.Get("owned_by").Is(owner) {
			return true
		}
	}
	return false
}

// readProps adds what llama-server says of its one model.
func (p *Prober) readProps(ctx context.Context, inventory *core.Inventory) {
	reply, _ := p.Client.Get(ctx, p.Client.Root("/props")) // it may need a key; what is not reported counts as present
	props, model := reply.Body, &inventory.Models[0]
	inventory.Version, inventory.Slots = props.Get("build_info").String(), props.Get("total_slots").Count()
	model.Loaded = !props.Get("is_sleeping").True()
	model.MaxContext = cmp.Or(model.MaxContext, props.Get("default_generation_settings").Get("n_ctx").Count())
	if vision := props.Get("modalities").Get("vision"); vision.Present() && !vision.True() {
		model.Capabilities &^= core.CanSee
	}
	if tools := props.Get("chat_template_caps").Get("supports_tools"); tools.Present() && !tools.True() {
		model.Capabilities &^= core.CanUseTools
	}
}

// readLMStudio adds what LM Studio's own listing says, and reports whether the server has one.
func (p *Prober) readLMStudio(ctx context.Context, inventory *core.Inventory) bool {
	if p.notLMStudio || !p.Client.Nearby() {
		return false
	}
	reply, err := p.Client.Get(ctx, p.Client.Root("/api/v0/models"))
	list := reply.Body.Get("data")
	if !list.First().Get("state").Present() {
		p.notLMStudio = len(inventory.Models) > 0 && (err == nil || core.AsFailure(err).Outcome == core.OutcomeBadReply)
		return false
	}
	for _, entry := range list.Items() {
		at := slices.IndexFunc(inventory.Models, func(m core.Model) bool { return entry.Get("id").Is(m.ID) })
		if at < 0 {
			continue
		}
		model := &inventory.Models[at]
		model.Loaded, model.CutsSilently = entry.Get("state").Is("loaded"), true
		model.MaxContext = entry.Get("loaded_context_length").Or(entry.Get("max_context_length")).Count()
		switch entry.Get("type").String() {
		case "embeddings":
			model.Capabilities = core.CanEmbed
		case "llm":
			model.Capabilities &^= core.CanSee
		}
	}
	return true
}
