// Command query adds a row to a database in a transaction, with libSQL's own
// client and nothing that knows of bunnysim. Its arguments are a token and URLs.
package main

import (
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/tursodatabase/libsql-client-go/libsql"
)

func main() {
	for _, url := range os.Args[2:] {
		if err := note(url, os.Args[1]); err != nil {
			log.Fatal(err)
		}
		fmt.Println("noted")
	}
	// In a container it stays, so that it is not started again.
	if os.Getenv("STAY") != "" {
		stop := make(chan os.Signal, 1)
		signal.Notify(stop, syscall.SIGTERM)
		<-stop
	}
}

func note(url, token string) error {
	connector, err := libsql.NewConnector(url, libsql.WithAuthToken(token))
	if err != nil {
		return err
	}
	tx, err := sql.OpenDB(connector).Begin()
	if err != nil {
		return err
	}
	_, err = tx.Exec("CREATE TABLE IF NOT EXISTS visits (url); INSERT INTO visits VALUES (?)", url)
	return errors.Join(err, tx.Commit())
}
