package tui

import (
	"errors"
	"slices"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"signalbox/core/rooms"
)

func (r *rig) mustShow(t *testing.T, words ...string) {
	t.Helper()
	for _, word := range words {
		if view := r.View(); !strings.Contains(view, word) {
			t.Errorf("%q is not in\n%s", word, view)
		}
	}
}

func TestARoomSaysWhoGetsTheNextMessage(t *testing.T) {
	busyRig(t).press("3 enter").mustShow(t, "to all, 1 remote", "remote ✗ 2")
	busyRig(t).press("3 enter enter ctrl+t tab").mustShow(t, "to qwen3:8b ›", "does not go to gemma3:1b")

	r := busyRig(t)
	r.stored.room.Members[2].LeftOut = true
	if asked := r.press("3 enter enter hi enter").source.asked; !slices.Equal(asked, []string{`send {"content":"hi","models":["qwen3:8b","gemma3:1b"]}`}) {
		t.Error(asked)
	}
}

func TestAHeldHistoryIsReleasedOnlyByItsKeyAndAYes(t *testing.T) {
	for keys, want := range map[string]string{"L y": `release ["gpt-oss:120b-cloud"]`, "L n": "", "r": `retry ["gpt-oss:120b-cloud"]`} {
		r := busyRig(t)
		r.stored.room.Members[2].Messages[1].Problem.Code = rooms.CodeConfirm
		if got := strings.Join(r.press("3 enter left "+keys).source.asked, ", "); got != want {
			t.Errorf("%q asked for %s", keys, got)
		}
	}
}

func TestADraftOutlivesItsScreenAndHoldsUpQuitting(t *testing.T) {
	r := busyRig(t).press("3 enter")
	r.attached = true // which quits at once, were it not for the draft
	r.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("pasted"), Paste: true})
	r.press("! esc esc enter").mustShow(t, "pasted!")
	r.press("q").mustShow(t, "1 unsent message")
	r.press("n D").send(tea.KeyMsg{Type: tea.KeyCtrlC})
	if r.quit {
		t.Fatal("it has quit")
	}
	if !r.press("n n enter enter esc q").quit {
		t.Error("a message that is sent still holds it up:", r.View())
	}
}

func TestARoomShowsWhatIsOutOfSightOrOutOfTouch(t *testing.T) {
	r := busyRig(t)
	r.stored.room = longRoom(6, 2)
	r.send(tea.WindowSizeMsg{Width: 80, Height: 24})
	r.press("3 enter v").mustShow(t, "model-3 ✓ 2 +2")
	r.press("left").mustShow(t, "+2 model-2")

	r = busyRig(t).press("3 enter")
	r.Update([]roomNews{{of: r.rooms.room, err: errors.New("gone")}})
	r.mustShow(t, "Not live", "qwen3:8b ? 2", "no news of this answer")
	if view := r.press("?").View(); strings.Contains(view, "the next screen") {
		t.Error(view)
	}
}

func TestATableThatWouldLoseOrInventCellsStaysText(t *testing.T) {
	c := busyRig(t).scene.canvas
	c.width = 60
	for text, want := range map[string]string{
		"|a|b|\n|-|-|\n|or|`x || y` LOST|":     "x || y LOST",
		"> |a|b|\n> |-|-|\n> |1|2|third|":      "|third|",
		"|a|b|\n|-|-|\n|x \\| y|2|\n|short|\n": "x | y  2",
		strings.Repeat("|a", 1000) + "|\n" + strings.Repeat("|-", 1000) + "|\n" + strings.Repeat("|x\n", 1000):                                                         "\n|x\n|x\n",
		"|" + strings.Repeat("a ", 2000) + strings.Repeat("|h", 8) + "|\n" + strings.Repeat("|-", 9) + "|\n" + strings.Repeat(strings.Repeat("|longer", 9)+"|\n", 400): "h: longer",
	} {
		rows := textOf(new(document).lines(c, text))
		if all := strings.Join(rows, "\n"); !strings.Contains(all, want) || len(rows) > len(text)/2 {
			t.Errorf("%.40q is drawn in %d rows as %.200q", text, len(rows), all)
		}
	}
}

func TestOnlyDoubleTildesStrikeOut(t *testing.T) {
	rows := new(document).lines(busyRig(t).scene.canvas, "~~old~~ 3~5 or 7~9")
	struck := slices.DeleteFunc(slices.Clone(rows[0]), func(s span) bool { return !s.style.struck })
	if got := textOf([]line{rows[0], struck}); !slices.Equal(got, []string{"~old~ 3~5 or 7~9", "old"}) {
		t.Errorf("%q", got)
	}
}
