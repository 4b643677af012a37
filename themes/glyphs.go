package themes

// Glyphs are the marks that carry a state where colour cannot. Each is one cell wide.
type Glyphs struct {
	Cursor, OK, Failed, Cancelled, None string
	Locked, Open                        string // the policy
	Healthy, Degraded, Down, Idle       string
	Rule, Dot, Arrow, Ellipsis, Micro   string
	UpKey, DownKey                      string
	// A Sliver is the least of a Bar, and Track its empty part. RemoteBar and Shade, in a chart, are what left.
	Bar, RemoteBar, Sliver, Track, Shade string
	Caret                                string
	// The parts of a room: a pane's frame, the bar beside a quotation, a list's bullet, and the way to more panes.
	Side, TopLeft, TopRight, BottomLeft, BottomRight string
	Quote, Bullet, Left, Right                       string

	Spinner []string
	Levels  []string // lowest first
}

// Unicode is the default glyph set.
func Unicode() Glyphs {
	return Glyphs{
		Cursor: "›", OK: "✓", Failed: "✗", Cancelled: "⊘", None: "–",
		Locked: "■", Open: "□",
		Healthy: "●", Degraded: "◐", Down: "✗", Idle: "○",
		Rule: "─", Dot: "·", Arrow: "→", Ellipsis: "…", Micro: "µ",
		UpKey: "↑", DownKey: "↓",
		Bar: "━", RemoteBar: "═", Sliver: "╸", Track: "─", Shade: "▒", Caret: "▎",
		Side: "│", TopLeft: "╭", TopRight: "╮", BottomLeft: "╰", BottomRight: "╯",
		Quote: "▌", Bullet: "•", Left: "←", Right: "→",
		Spinner: []string{"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"},
		Levels:  []string{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
	}
}

// ASCII is for terminals and fonts that lack the rest.
func ASCII() Glyphs {
	return Glyphs{
		Cursor: ">", OK: "+", Failed: "x", Cancelled: "/", None: "-",
		Locked: "#", Open: "o",
		Healthy: "*", Degraded: "!", Down: "x", Idle: "o",
		Rule: "-", Dot: "|", Arrow: ">", Ellipsis: "~", Micro: "u",
		UpKey: "^", DownKey: "v",
		Bar: "=", RemoteBar: "%", Sliver: "-", Track: ".", Shade: "%", Caret: "_",
		Side: "|", TopLeft: "+", TopRight: "+", BottomLeft: "+", BottomRight: "+",
		Quote: "|", Bullet: "*", Left: "<", Right: ">",
		Spinner: []string{"|", "/", "-", `\`},
		Levels:  []string{"_", "_", ".", "-", "-", "=", "=", "#"},
	}
}
