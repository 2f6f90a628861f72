package github

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
)

const maxReply = 32 << 20

// etagCache repeats each GET conditionally, which GitHub does not count against
// the rate limit. It never answers without asking: evidence must be fresh.
type etagCache struct {
	next http.RoundTripper

	mu    sync.Mutex
	pages map[string]page
}

type page struct {
	etag, link string
	body       []byte
}

// RoundTrip implements http.RoundTripper.
func (c *etagCache) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet {
		return c.next.RoundTrip(req)
	}
	key := req.URL.String()
	c.mu.Lock()
	p, cached := c.pages[key]
	c.mu.Unlock()
	if cached {
		req = req.Clone(req.Context())
		req.Header.Set("If-None-Match", p.etag)
	}
	resp, err := c.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	switch {
	case cached && resp.StatusCode == http.StatusNotModified:
		resp.Body.Close()
		resp.StatusCode = http.StatusOK
		if resp.Header.Get("Link") == "" && p.link != "" {
			resp.Header.Set("Link", p.link)
		}
	case resp.StatusCode == http.StatusOK:
		p = page{etag: resp.Header.Get("ETag"), link: resp.Header.Get("Link")}
		p.body, err = io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxReply))
		resp.Body.Close()
		if err != nil {
			return nil, err
		}
		if !json.Valid(p.body) {
			return nil, io.ErrUnexpectedEOF // an empty body would be read as an empty list
		}
		c.store(key, p)
	default:
		return resp, nil
	}
	resp.Body = io.NopCloser(bytes.NewReader(p.body))
	return resp, nil
}

// store leaves out a last page that is full. Its ETag would stay the same when a
// further page appears, and the old Link header would hide that page.
func (c *etagCache) store(key string, p page) {
	var items []json.RawMessage
	full := json.Unmarshal(p.body, &items) == nil && len(items) >= pageSize
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.etag == "" || full && !strings.Contains(p.link, `rel="next"`) {
		delete(c.pages, key)
	} else {
		c.pages[key] = p
	}
}
