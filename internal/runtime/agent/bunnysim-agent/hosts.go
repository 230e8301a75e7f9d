package main

import (
	"io"
	"os"
	"strings"
)

const hostsMark = "\t# bunnysim\n"

// writeHosts replaces our lines and keeps all others. It writes in place,
// because the pod's containers have this very file mounted.
func writeHosts(path string, entries []string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	old, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	var text strings.Builder
	for line := range strings.Lines(string(old)) {
		if !strings.HasSuffix(line, hostsMark) {
			text.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	for _, entry := range entries {
		text.WriteString(entry + hostsMark)
	}
	if text.String() == string(old) {
		return nil
	}
	if _, err := file.WriteAt([]byte(text.String()), 0); err != nil {
		return err
	}
	return file.Truncate(int64(text.Len()))
}
