package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"signalbox/core"
	"signalbox/core/rooms"
)

// A question is one use of the ask command.
type question struct {
	*flags
	models       []string
	room, system string
	discard      bool
}

func askCommand(f *flags) *cobra.Command {
	q := &question{flags: f}
	cmd := f.reporting(&cobra.Command{
		Use: "ask [PROMPT...]", Short: "Put a prompt to one or several models, in a room; it needs no running Signalbox", ValidArgsFunction: cobra.NoFileCompletions,
		Example: "  signalbox ask -m qwen3:8b -m gemma3:12b \"Why is the sky blue?\"\n  git diff | signalbox ask \"Write a commit message for this.\"",
		RunE:    q.ask,
	})
	cmd.Flags().StringArrayVarP(&q.models, "model", "m", nil, "a `model` to ask; repeat it for several (default auto, or all of the room's)")
	cmd.Flags().StringVar(&q.room, "room", "", "continue the room with this `id`")
	cmd.Flags().StringVar(&q.system, "system", "", "the models' system `prompt`")
	cmd.Flags().BoolVar(&q.discard, "discard", false, "erase the room afterwards")
	cmd.MarkFlagsMutuallyExclusive("room", "discard")
	return cmd
}

func (q *question) ask(cmd *cobra.Command, args []string) (err error) {
	prompt := rooms.Prompt{Audience: rooms.Only(q.models...)}
	if name := cmp.Or(q.policy, os.Getenv("SIGNALBOX_POLICY")); name != "" { // a running Signalbox may have a looser one
		policy, err := core.ParsePolicy(name)
		if err != nil {
			return misuse{err}
		}
		prompt.Policies = []core.Policy{policy}
	}
	if prompt.Content, err = readPrompt(cmd, args); err != nil {
		return err
	}
	service, release, err := q.rooms(cmd, q.ownRooms)
	if err != nil {
		return err
	}
	defer release()
	id, err := q.prepare(cmd.Context(), service)
	if err != nil {
		return err
	}
	anyway := context.WithoutCancel(cmd.Context())
	if q.discard {
		defer func() { err = errors.Join(err, service.Delete(anyway, id)) }()
	}
	asked, err := service.Send(cmd.Context(), id, prompt)
	if err != nil {
		return err
	}

	printer := answerPrinter{out: textOutput(cmd), news: cmd.ErrOrStderr(), places: asked.Answers}
	if q.json {
		printer.out = io.Discard
	}
	room, err := printer.follow(service.Watch(cmd.Context(), id, ""))
	if cmd.Context().Err() != nil {
		err = errors.New("interrupted")
	}
	if err != nil { // nobody is left to read the answers
		_ = service.Stop(anyway, id, prompt.Choice)
		return err
	}
	if q.json {
		err = printJSON(cmd, room)
	}
	if !q.discard && q.room == "" && isTerminal(cmd.ErrOrStderr()) {
		tell(cmd.ErrOrStderr(), "--room %s continues this", id)
	}
	if err == nil && printer.fellShort {
		return errReported
	}
	return err
}

// readPrompt is the arguments, followed by what is piped in.
func readPrompt(cmd *cobra.Command, args []string) (string, error) {
	parts := []string{strings.Join(slices.DeleteFunc(args, func(arg string) bool { return arg == "-" }), " ")}
	if input := cmd.InOrStdin(); !isTerminal(input) {
		piped, err := interruptibly(cmd.Context(), func() ([]byte, error) {
			return io.ReadAll(io.LimitReader(transform.NewReader(input, unicode.BOMOverride(transform.Nop)), rooms.MaxText+1))
		})
		if err != nil {
			return "", err
		}
		parts = append(parts, string(piped))
	}
	switch prompt := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return strings.TrimSpace(part) == "" }), "\n\n"); {
	case prompt == "":
		return "", misuse{errors.New("there is no prompt; give one as an argument, or on standard input")}
	case len(prompt) > rooms.MaxText:
		return "", misuse{fmt.Errorf("the prompt is larger than the limit of %d MiB", rooms.MaxText>>20)}
	case !utf8.ValidString(prompt):
		return "", misuse{errors.New("the prompt is not text in UTF-8")}
	default:
		return prompt, nil
	}
}

// ownRooms runs the engine for the length of one command, with no proxy.
func (f *flags) ownRooms(context.Context) (rooms.Service, func(), error) {
	settings, err := f.settings()
	if err != nil {
		return nil, nil, err
	}
	site, err := openSite(settings, f.data())
	if err != nil {
		return nil, nil, err
	}
	a, err := assemble(site, settings, site.around)
	if err != nil {
		site.close()
		return nil, nil, err
	}
	a.work()
	return a.rooms, a.stopWork, nil
}

// prepare makes or finds the room, and seats the models in it.
func (q *question) prepare(ctx context.Context, service rooms.Service) (id string, err error) {
	var room rooms.Room
	switch {
	case q.room != "":
		room, err = findRoom(ctx, service, q.room)
	case len(q.models) == 0:
		room, err = service.Create(ctx, rooms.Plan{Models: []string{core.Auto}})
	default:
		room, err = service.Create(ctx, rooms.Plan{Models: q.models})
	}
	if err != nil {
		return "", err
	}
	var edit rooms.Edit
	asked := q.models
	if len(asked) == 0 {
		asked = room.Models()
	}
	for _, model := range asked {
		if q.system != "" {
			edit.Members = append(edit.Members, rooms.MemberEdit{Model: model, System: &q.system})
		} else if room.Member(model) == nil {
			edit.Members = append(edit.Members, rooms.MemberEdit{Model: model})
		}
	}
	if len(edit.Members) > 0 {
		err = service.Edit(ctx, room.ID, edit)
	}
	return room.ID, err
}
