// Command idle is an HTTP server that does next to nothing: the benchmark's app,
// and its baseline for start-up and memory. Its argument is its address.
package main

import (
	"log"
	"net/http"
	"os"
)

func main() {
	log.Fatal(http.ListenAndServe(os.Args[1], http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/site.css" {
			_, _ = w.Write(make([]byte, 1024)) // for a cache to keep
		}
	})))
}
