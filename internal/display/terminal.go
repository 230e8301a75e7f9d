package display

import (
	"io"
	"os"

	"golang.org/x/term"
)

// On returns a screen that uses what its stream can do: colour and redrawing in a terminal, and neither elsewhere.
func On(w io.Writer) *Screen {
	screen := &Screen{Out: w, Colour: InColour(w)}
	if file, ok := w.(*os.File); ok && IsTerminal(w) && os.Getenv("TERM") != "dumb" {
		screen.Width = func() int {
			if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
				return width
			}
			return 80
		}
	}
	return screen
}

// IsTerminal reports whether w is one.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// InColour reports whether w is a terminal whose user wants colour.
func InColour(w io.Writer) bool {
	return IsTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
