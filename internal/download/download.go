// Package download fetches a file for the daemon: no larger than a limit, never stalled, and never led off TLS.
package download

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// stallLimit is how long a server may send nothing.
const stallLimit = 30 * time.Second

var errStalled = fmt.Errorf("nothing came for %v", stallLimit)

// Request is a file to fetch.
type Request struct {
	// URL comes from the daemon's environment or from the server that it names, and never from a caller.
	URL    string
	Header map[string]string
	// Limit is the most bytes to take.
	Limit int64
	// Transport is http.DefaultTransport if it is nil.
	Transport http.RoundTripper
	// Progress is told how many bytes have come, and of how many if the server says, or else 0.
	Progress func(done, total int)
	// Refusal explains a status other than 200, or returns nil to leave that to Get.
	Refusal func(*http.Response) error
}

// Get returns the file, and the header that it came with.
func Get(ctx context.Context, r Request) ([]byte, http.Header, error) {
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(errStalled) })
	defer stall.Stop()
	resp, err := r.send(watched) //nolint:bodyclose // closed below
	if err != nil {
		return nil, nil, cmp.Or(ctx.Err(), err)
	}
	defer resp.Body.Close()
	host := resp.Request.URL.Host
	if resp.StatusCode != http.StatusOK {
		return nil, nil, cmp.Or(r.Refusal(resp),
			apierr.Unavailable.Errorf("%s answered %d %s", host, resp.StatusCode, http.StatusText(resp.StatusCode)))
	}
	var body []byte
	_, err = io.Copy(writerFunc(func(p []byte) {
		stall.Reset(stallLimit)
		body = append(body, p...)
		r.Progress(len(body), int(max(0, min(resp.ContentLength, r.Limit))))
	}), http.MaxBytesReader(nil, resp.Body, r.Limit))
	if err != nil {
		return nil, nil, cmp.Or(ctx.Err(),
			apierr.Unavailable.Errorf("the answer of %s broke off after %d bytes: %w", host, len(body), err))
	}
	return body, resp.Header, nil
}

func (r Request) send(ctx context.Context) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.URL, nil)
	if err != nil {
		return nil, err
	}
	req.Close = true
	req.Header.Set("User-Agent", "meshbench")
	for name, value := range r.Header {
		req.Header.Set(name, value)
	}
	resp, err := (&http.Client{Transport: r.Transport, CheckRedirect: keepTLS}).Do(req)
	if err != nil {
		// The error that is wrapped leaves out the URL, which after a redirect holds a signature.
		return nil, apierr.Unavailable.Errorf("cannot reach %s: %w", req.URL.Host, errors.Unwrap(err))
	}
	return resp, nil
}

// ErrNoTLS ends a download that began with TLS.
var ErrNoTLS = errors.New("it led to an address without TLS")

func keepTLS(next *http.Request, before []*http.Request) error {
	const mostRedirects = 10
	switch {
	case before[0].URL.Scheme == "https" && next.URL.Scheme != "https":
		return ErrNoTLS
	case len(before) >= mostRedirects:
		return fmt.Errorf("it redirected %d times", mostRedirects)
	}
	return nil
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}
