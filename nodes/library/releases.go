package library

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/meshbenchd/meshbench/internal/download"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// Source is where published builds come from: a list of releases in the shape of GitHub's REST API.
type Source struct {
	URL string
	// Token raises the rate limit. It goes to URL's own scheme, host and port, and nowhere else.
	Token string
}

// ofImages returns the source of a family's images. A mirror serves those too.
func (s Source) ofImages(images *Images) Source {
	if s.URL == publishedReleases {
		s.URL = images.Releases
	}
	return s
}

const publishedReleases = "https://api.github.com/repos/MeshBench/meshcore-native/releases"

// SourceFromEnv returns the published releases with GITHUB_TOKEN, or else the mirror that
// MESHBENCH_RELEASES_URL names with MESHBENCH_RELEASES_TOKEN.
func SourceFromEnv() Source {
	if mirror := os.Getenv("MESHBENCH_RELEASES_URL"); mirror != "" {
		return Source{URL: mirror, Token: os.Getenv("MESHBENCH_RELEASES_TOKEN")}
	}
	return Source{URL: publishedReleases, Token: os.Getenv("GITHUB_TOKEN")}
}

type release struct {
	Tag        string  `json:"tag_name"`
	Draft      bool    `json:"draft"`
	Prerelease bool    `json:"prerelease"`
	Assets     []asset `json:"assets"`
}

type asset struct {
	Name  string `json:"name"`
	State string `json:"state"`
	Size  int64  `json:"size"`
	// Digest is "sha256:" and the hash. It is null for files from before GitHub worked them out.
	Digest string `json:"digest"`
	// URL redirects to the file, and does not count against the rate limit.
	URL string `json:"browser_download_url"`
}

const (
	maxPages    = 50
	maxPageSize = 64 << 20
)

var nextPage = regexp.MustCompile(`<([^>]*)>\s*;\s*rel="next"`)

// releases reads every page of the list. Its order is by date, which says nothing of versions.
func (s Source) releases(ctx context.Context) ([]release, error) {
	first, err := url.Parse(s.URL)
	if err != nil {
		return nil, apierr.Invalid.Errorf("MESHBENCH_RELEASES_URL is not a URL: %w", errors.Unwrap(err))
	}
	query := first.Query()
	query.Set("per_page", "100")
	first.RawQuery = query.Encode()
	var all []release
	for next, pages := first.String(), 0; pages < maxPages; pages++ {
		body, header, err := s.get(ctx, next, "application/vnd.github+json", maxPageSize, func(int) {})
		if err != nil {
			return nil, fmt.Errorf("cannot list the published builds: %w", err)
		}
		var page []release
		if err := json.Unmarshal(body, &page); err != nil {
			return nil, apierr.Unavailable.Errorf("%s did not answer with a list of releases: %w", first.Host, err)
		}
		all = append(all, page...)
		link := nextPage.FindStringSubmatch(header.Get("Link"))
		if link == nil {
			return all, nil
		}
		next = link[1]
	}
	return nil, apierr.Limit.Errorf("the list of releases at %s goes on past %d pages", first.Host, maxPages)
}

// RoundTrip adds the token to each request for the source's own origin, so no redirect or link takes it elsewhere.
func (s Source) RoundTrip(req *http.Request) (*http.Response, error) {
	home, err := url.Parse(s.URL)
	if err != nil {
		return nil, err
	}
	if home.Scheme == "https" && req.URL.Scheme != "https" {
		return nil, download.ErrNoTLS
	}
	if s.Token != "" && req.URL.Scheme == home.Scheme && req.URL.Host == home.Host {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+s.Token)
	}
	return http.DefaultTransport.RoundTrip(req)
}

// get fetches up to limit bytes, and reports how many it has as they come.
func (s Source) get(
	ctx context.Context,
	address, accept string,
	limit int64,
	progress func(int),
) ([]byte, http.Header, error) {
	return download.Get(ctx, download.Request{
		URL: address, Header: map[string]string{"Accept": accept, "X-GitHub-Api-Version": "2022-11-28"},
		Limit: limit, Transport: s, Progress: func(done, _ int) { progress(done) }, Refusal: s.refusal,
	})
}

// refusal explains some statuses. A rate limit is 403 or 429, with Retry-After, with no requests remaining,
// or, for GitHub's secondary limits, with only a message that says so.
func (s Source) refusal(resp *http.Response) error {
	host, header := resp.Request.URL.Host, resp.Header
	message, _ := io.ReadAll(io.LimitReader(resp.Body, 1024))
	limited := resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode == http.StatusForbidden &&
		(header.Get("Retry-After") != "" || header.Get("X-RateLimit-Remaining") == "0" || bytes.Contains(message, []byte("rate limit")))
	switch {
	case limited:
		wait := time.Minute
		if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
			wait = time.Duration(seconds) * time.Second
		} else if reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64); err == nil && header.Get("X-RateLimit-Remaining") == "0" {
			wait = max(time.Until(time.Unix(reset, 0)).Round(time.Second), time.Second)
		}
		var hint string
		if host == "api.github.com" && s.Token == "" {
			hint = ", or start the daemon with GITHUB_TOKEN set"
		}
		return apierr.Unavailable.Errorf("%s has had too many requests; try again in %v%s", host, wait, hint)
	case resp.StatusCode == http.StatusUnauthorized:
		return apierr.Denied.Errorf("%s refused the token; correct or unset it in the daemon's environment", host)
	}
	return nil
}
