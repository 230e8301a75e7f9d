package azure

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestStreamTokenExpires(t *testing.T) {
	l := login{signingKey: []byte("key")}
	for life, wantExpired := range map[time.Duration]bool{time.Hour: false, -time.Second: true} {
		account, err := l.streamAccount(testkit.Value(l.streamToken(grant{"mine", "app", time.Now().Add(life)}))(t))
		if expired := err != nil && strings.Contains(err.Error(), "expired"); expired != wantExpired || !expired && account != "mine" {
			t.Errorf("with %v to live: %q, %v", life, account, err)
		}
	}
}

func FuzzParseFrame(f *testing.F) {
	for _, seed := range []string{"", "\x00", "\x00\x00ls\n", "\x00\x04" + `{"Width": 80, "Height": 24}`, "\x00\x04" + `{"Width": 0, "Height": 9}`, "\x00\x04" + `{"Width": -1}`, "\x02\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		input, window, err := parseFrame(frame)
		typed, isInput := bytes.CutPrefix(frame, []byte{0, 0})
		switch resized := window != (runtime.Window{}); {
		case isInput && (err != nil || resized || !bytes.Equal(input, typed)),
			!isInput && len(input) > 0,
			!isInput && err == nil && !bytes.HasPrefix(frame, []byte{0, 4}),
			resized && (err != nil || min(window.Rows, window.Columns) < 1 || max(window.Rows, window.Columns) > 65535):
			t.Errorf("%q gave %q, %v, %v", frame, input, window, err)
		}
	})
}

func FuzzOutputIsCutOnlyBetweenCharacters(f *testing.F) {
	for size := range uint8(5) {
		f.Add([]byte("aé€😀😀€éa"), size)
		f.Add([]byte("\xff\xe2\x82 \xf0\x9f"), size)
	}
	f.Fuzz(func(t *testing.T, output []byte, size uint8) {
		var got []byte
		session := execSession{send: func(frame []byte) error {
			if len(frame) < 3 || utf8.Valid(output) && !utf8.Valid(frame[2:]) {
				t.Errorf("%q gave the frame %q", output, frame)
			}
			got = append(got, frame[2:]...)
			return nil
		}}
		for piece := range slices.Chunk(output, int(size)+1) {
			testkit.Value(session.Write(piece))(t)
		}
		if session.flush(); !bytes.Equal(got, output) {
			t.Errorf("%q arrived as %q", output, got)
		}
	})
}
