// Command podclient stores an object with AWS's SDK under each endpoint in its arguments, and then waits.
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/netip"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	for i, endpoint := range os.Args[1:] {
		client := s3.New(s3.Options{
			BaseEndpoint: &endpoint, Region: "de", HTTPClient: http.NewBuildableClient().WithDialerOptions(stayLocal),
			Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
				return aws.Credentials{AccessKeyID: "files", SecretAccessKey: os.Getenv("PASSWORD")}, nil
			}),
		})
		if _, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: new("files"), Key: new(fmt.Sprint(i)), Body: strings.NewReader(endpoint)}); err != nil {
			log.Print(err)
		}
	}
	log.Print("done")
	<-ctx.Done()
}

// stayLocal takes names from /etc/hosts alone and dials only local addresses, so that no fault of bunnysim leads to the real service.
func stayLocal(dialer *net.Dialer) {
	dialer.Resolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return nil, os.ErrPermission }}
	dialer.Control = func(_, address string, _ syscall.RawConn) error {
		if ip := netip.MustParseAddrPort(address).Addr(); !ip.IsLoopback() && !ip.IsPrivate() {
			return fmt.Errorf("%s is not local", address)
		}
		return nil
	}
}
