package openai

import (
	"context"
	"strings"
	"sync"

	"signalbox/adapters/upstream"
	"signalbox/core"
	"signalbox/core/wire/frames"
	"signalbox/core/wire/rawjson"
)

// llama-server ignores a completion's suffix, and its /infill cuts both texts to fit one batch without
// a word. So it is asked once how it lays out a gap for the model, and then gets the whole prompt laid out so.
type gapLayout struct {
	byModel sync.Map // of the layouts, as JSON text with the two marks
}

const prefixMark, suffixMark = "PREFIXMARK", "SUFFIXMARK"

// apply moves the suffix of a completion's body into its prompt.
func (g *gapLayout) apply(ctx context.Context, client *upstream.Client, body []byte, to *core.Target, sink core.Sink) ([]byte, error) {
	request, _ := (&rawjson.Parser{MaxDepth: rawjson.DeepestLimit, Lenient: true}).Parse(body)
	suffix := request.Get("suffix")
	if !suffix.Present() {
		return body, nil
	}
	layout, known := g.byModel.Load(to.Model.ID)
	if !known {
		var err error
		if layout, err = askLayout(ctx, client, to, sink); err != nil {
			return nil, err
		}
		g.byModel.Store(to.Model.ID, layout)
	}
	prompt := strings.NewReplacer(prefixMark, string(request.Get("prompt").Text()), suffixMark, string(suffix.Text())).Replace(layout.(string))
	out := rawjson.NewBuilder(len(body)+len(layout.(string))).Object("").Text("prompt", core.Text(prompt))
	for key, value := range request.Members() {
		if name := string(key); name != "prompt" && name != "suffix" {
			out.Key(name).Raw("", value.Raw())
		}
	}
	return out.EndObject().Bytes, nil
}

func askLayout(ctx context.Context, client *upstream.Client, to *core.Target, sink core.Sink) (layout string, err error) {
	ask := func(route string, body *rawjson.Builder, member string) (text string) {
		prompt := upstream.Prompt{Endpoint: client.Root(route), Body: body.String("model", to.Model.ID).EndObject().Bytes, Via: to.Via, Permit: to.Permit}
		err = client.Send(ctx, prompt, sink, func(source *frames.Reader, _ func()) error {
			whole, err := source.Rest()
			reply, _ := rawjson.Parse(whole)
			text = string(reply.Get(member).Text())
			return err
		})
		return text
	}
	layout = ask("/infill", new(rawjson.Builder).Object("").String("input_prefix", prefixMark).String("input_suffix", suffixMark).Int("n_predict", 0), "prompt")
	if err == nil && (strings.Count(layout, prefixMark) != 1 || strings.Count(layout, suffixMark) != 1) {
		err = &core.Failure{Outcome: core.OutcomeUnfit, Param: "suffix", Message: "it does not say how its model marks a gap"}
	}
	return layout, err
}
