// Package s3 is Bunny Storage's S3 API, on the files of package storage. A
// bucket and its access key are a zone's name, and the secret is its password.
package s3

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
	"github.com/bunnysim/bunnysim/internal/api/bunny/storage"
	"github.com/bunnysim/bunnysim/internal/edge"
)

const hostSuffix = "-s3." + storage.Domain

// Config is what the S3 API needs from the rest of the server.
type Config struct {
	Storage *storage.Storage
	// OwnHost reports whether a Host header names this server.
	OwnHost func(host string) bool
	// Now is the platform's time, by which multipart uploads expire. Signatures go by the real time, as clients do.
	Now func() time.Time
	// Warn logs a message, with pairs of keys and values.
	Warn func(message string, pairs ...any)
}

type service struct {
	Config
	warned *warnings
}

// Service returns the S3 API. It goes before the file API, whose paths are the same.
func Service(config Config) api.Service {
	s := service{config, &warnings{}}
	return api.Service{
		Claims:     s.claims,
		PodNames:   config.Storage.S3PodNames,
		PodTLS:     true,
		Account:    s.account,
		Serve:      s.serve,
		WriteError: writeError,
	}
}

// claims takes the production names, and on the server's own what is meant for S3 and names a zone.
func (s service) claims(r *http.Request) bool {
	if strings.HasSuffix(edge.HostName(r.Host), hostSuffix) {
		return true
	}
	accessKey, forS3 := claimedKey(r)
	bucket, _ := storage.SplitZone(r.URL.Path)
	return (forS3 || isFormUpload(r)) && s.OwnHost(r.Host) && (s.Storage.HasZone(accessKey) || s.Storage.HasZone(bucket))
}

// isFormUpload reports a presigned POST, whose signature is in its body.
func isFormUpload(r *http.Request) bool {
	if r.Method != http.MethodPost || !strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/form-data") {
		return false
	}
	_, path, _ := locate(r)
	return strings.Trim(path, "/") == ""
}

// closeAfterEmptyUpload is for botocore, on which the AWS CLI is built. It sends "Expect: 100-continue" with
// an empty file too, which net/http answers with no 100. It then misreads the connection's next answer, and hangs.
func closeAfterEmptyUpload(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength == 0 && r.Header.Get("Expect") != "" {
		w.Header().Set("Connection", "close")
	}
}

func (s service) account(r *http.Request) string {
	signed, err := readSignature(r)
	if err != nil {
		return ""
	}
	access, _ := s.Storage.Unlock(r.Context(), signed.accessKey, signed.madeWith)
	return access.Account
}

// call is a request whose signature is right.
type call struct {
	service
	storage.Access
	w      http.ResponseWriter
	r      *http.Request
	query  url.Values
	signed *signature
	// key is the object's, and empty for the bucket.
	key string
}

func (s service) serve(w http.ResponseWriter, r *http.Request) error {
	if storage.AllowAnyOrigin(w, r, "GET, HEAD, PUT, POST, DELETE") {
		return nil
	}
	closeAfterEmptyUpload(w, r)
	if isFormUpload(r) {
		return notImplemented("Bunny Storage has no uploads from a form (PostObject). Presign a PUT instead.")
	}
	if s.OwnHost(r.Host) {
		// A presigned URL opens in a browser, where a stored page would otherwise have the origin of the API.
		w.Header().Set("Content-Security-Policy", "sandbox")
	}
	bucket, path, regionHost := locate(r)
	c := &call{service: s, w: w, r: r, query: r.URL.Query()}
	err := c.authorize(bucket, regionHost)
	if err != nil {
		return err
	}
	if c.key, err = cleanKey(path); err != nil {
		return err
	}
	err = c.operation(bucket)()
	switch missing := errors.Is(err, files.ErrNotFound); {
	case missing && r.Method == http.MethodHead: // clients ask so whether a key exists, which is nothing for the log
		w.WriteHeader(http.StatusNotFound)
		return nil
	case missing:
		return refuse(http.StatusNotFound, "NoSuchKey", "The specified key does not exist.")
	}
	return files.Refusal(err)
}

// locate finds the bucket in the host or in the path. The region's host is empty on the server's own names.
func locate(r *http.Request) (bucket, path, regionHost string) {
	if labels, ok := strings.CutSuffix(edge.HostName(r.Host), hostSuffix); ok {
		if bucket, region, ok := strings.Cut(labels, "."); ok {
			return bucket, r.URL.Path, region + hostSuffix
		}
		regionHost = labels + hostSuffix
	}
	bucket, path = storage.SplitZone(r.URL.Path)
	return bucket, path, regionHost
}

func cleanKey(path string) (string, error) {
	key, err := storage.CleanPath(path)
	if err != nil {
		return "", invalid("The key is invalid: %v.", err)
	}
	return key, nil
}

func (c *call) authorize(bucket, regionHost string) (err error) {
	if c.signed, err = readSignature(c.r); err != nil {
		return err
	}
	if err := c.signed.checkTime(time.Now()); err != nil {
		return err
	}
	c.Access, err = c.Storage.Unlock(c.r.Context(), c.signed.accessKey, c.signed.madeWith)
	switch {
	case bucket != "" && !c.Storage.HasZone(bucket):
		return refuse(http.StatusNotFound, "NoSuchBucket", "There is no storage zone %.70q.", bucket)
	case errors.Is(err, storage.ErrNoZone):
		return denied("The access key must be the name of the storage zone. `bunnysim run` and `env` replace AWS_ACCESS_KEY_ID, unless they get --vendor bunny.")
	case err == nil && !strings.EqualFold(cmp.Or(bucket, c.Name), c.Name):
		return denied("The access key must be the name of the storage zone, which is the bucket's too.")
	case errors.Is(err, storage.ErrWrongPassword):
		return refuse(http.StatusForbidden, "SignatureDoesNotMatch",
			"The signature does not match. The secret key must be a password of the storage zone, and the request must arrive as it was signed.")
	case err != nil:
		return err
	case !c.HasS3():
		return refuse(http.StatusForbidden, "ServiceUnavailable", "The zone %s has no S3 API. It must be created with StorageZoneType 1.", c.Name)
	case regionHost != "" && regionHost != storage.S3Host(c.Region):
		return refuse(http.StatusNotFound, "NoSuchBucket", "The zone %s is in %s, so its host is %s.", c.Name, c.Region, storage.S3Host(c.Region))
	case c.ReadOnly && c.r.Method != http.MethodGet && c.r.Method != http.MethodHead:
		return denied("The read-only password cannot change objects.")
	}
	return nil
}

func (c *call) operation(bucket string) func() error {
	for _, name := range missingSubresources() {
		if c.query.Has(name) {
			return func() error { return notImplemented("Bunny Storage has no ?%s operations.", name) }
		}
	}
	var byMethod map[string]func() error
	switch {
	case bucket == "":
		byMethod = map[string]func() error{"GET": c.listBuckets}
	case c.key == "" && c.query.Has("uploads"):
		byMethod = map[string]func() error{"GET": c.listUploads}
	case c.key == "" && c.query.Has("location"):
		byMethod = map[string]func() error{"GET": c.bucketLocation}
	case c.key == "":
		byMethod = map[string]func() error{"GET": c.listObjects, "HEAD": c.headBucket, "PUT": c.createBucket}
	case c.query.Has("uploads"):
		byMethod = map[string]func() error{"POST": c.createUpload}
	case c.query.Has("uploadId"), c.query.Has("partNumber") && c.r.Method == http.MethodPut: // a part must not replace the object
		byMethod = map[string]func() error{"GET": c.listParts, "PUT": c.putPart, "POST": c.completeUpload, "DELETE": c.abortUpload}
	default:
		byMethod = map[string]func() error{"GET": c.getObject, "HEAD": c.getObject, "PUT": c.putObject, "DELETE": c.deleteObject}
	}
	if operation := byMethod[c.r.Method]; operation != nil {
		return operation
	}
	return func() error { return notImplemented("Bunny Storage has no such %.20s operation.", c.r.Method) }
}

// missingSubresources select the operations of S3 that the platform lacks. Each would else be taken for a plain read or write.
func missingSubresources() []string {
	return []string{
		"abac", "accelerate", "acl", "analytics", "attributes", "cors", "delete", "encryption", "intelligent-tiering", "inventory",
		"legal-hold", "lifecycle", "logging", "metrics", "notification", "object-lock", "ownershipControls", "policy", "policyStatus",
		"publicAccessBlock", "renameObject", "replication", "requestPayment", "restore", "retention", "select", "tagging", "torrent",
		"versionId", "versioning", "versions", "website",
	}
}
