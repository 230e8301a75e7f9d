package main

import (
	"encoding/binary"
	"fmt"
	"testing"
)

const tcpTable = `  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0100007F:0BB8 00000000:0000 0A 00000000:00000000 00:00000000 00000000     0        0 11 1 0 100 0 0 10 0
   1: 0100007F:0BB8 00000000:0000 0A 00000000:00000000 00:00000000 00000000     0        0 12 1 0 100 0 0 10 0
   2: 0202D00A:9C40 0302D00A:1538 01 00000000:00000000 00:00000000 00000000     0        0 13 1 0 20 4 30 10 -1
   3: 0100007F:9C41 0100007F:0BB8 01 00000000:00000000 00:00000000 00000000     0        0 14 1 0 20 4 30 10 -1
   4: 0202D00A:9C42 0302D00A:0050 06 00000000:00000000 03:00000F00 00000000     0        0 0 3 0
  sl  local_address                         remote_address                        st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 00000000000000000000000000000000:1F90 00000000000000000000000000000000:0000 0A 00000000:00000000 00:00000000 00000000 0 0 15 1
   1: 00000000000000000000000001000000:1F91 00000000000000000000000000000000:0000 0A 00000000:00000000 00:00000000 00000000 0 0 16 1
   2: 0000000000000000FFFF00000202D00A:1F90 0000000000000000FFFF00000100D00A:A000 01 00000000:00000000 00:00000000 00000000 0 0 17 1
   3: 0000000000000000FFFF00000202D00A:9C43 0000000000000000FFFF00000402D00A:01BB 02 00000000:00000000 00:00000000 00000000 0 0 18 1
`

func TestSocketsAreSortedIntoListeningAndOutbound(t *testing.T) {
	if binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		t.Skip("the table is a little-endian machine's")
	}
	const want = "{[127.0.0.1:3000 [::]:8080 [::1]:8081] [] [10.208.2.3:5432 10.208.2.4:443]}"
	if got := fmt.Sprint(classify(parseSockets(tcpTable), nil)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func FuzzParseSockets(f *testing.F) {
	f.Add(tcpTable)
	f.Fuzz(func(t *testing.T, table string) {
		for _, s := range parseSockets(table) {
			if !s.local.IsValid() || !s.remote.IsValid() || s.local.Addr().Is4In6() {
				t.Errorf("read %+v", s)
			}
		}
	})
}
