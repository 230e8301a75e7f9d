// Command shop is a web app with a login, written with no CDN in mind. It serves HTTP on 8080, and HTTPS on 8443.
package main

import (
	"fmt"
	"html"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"time"
)

func main() {
	http.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, `<main data-path="%s">`, html.EscapeString(r.URL.Path))
		if user, err := r.Cookie("user"); err == nil {
			fmt.Fprintf(w, "<h1>Hello, %s</h1></main>", html.EscapeString(user.Value))
			return
		}
		fmt.Fprint(w, `<h1>Please sign in</h1><form method="post" action="/login"><input name="user"></form></main>`)
	})
	http.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "user", Value: r.FormValue("user"), HttpOnly: true})
		http.Redirect(w, r, "/account", http.StatusSeeOther)
	})
	http.HandleFunc("GET /search", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "results for ", r.FormValue("q")) })
	http.HandleFunc("GET /version", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		fmt.Fprint(w, r.Header.Get("Shop_Version")+r.Header.Get("Shop-Version"))
	})
	http.HandleFunc("GET /report", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(2 * time.Second)
		fmt.Fprint(w, "a report")
	})

	secure := httptest.NewUnstartedServer(http.DefaultServeMux) // It brings a certificate.
	var err error
	if secure.Listener, err = net.Listen("tcp", ":8443"); err != nil {
		log.Fatal(err)
	}
	secure.StartTLS()
	log.Fatal(http.ListenAndServe(":8080", nil))
}
