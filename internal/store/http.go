package store

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/flow/internal/pause"
)

// longestPause is the most that a Retry-After may ask for.
const longestPause = 5 * time.Minute

// web reads http and https URLs.
type web struct {
	client  *http.Client
	network *network
}

func newWeb(network *network) web {
	return web{&http.Client{Transport: network}, network}
}

// statusError is an answer that is not the file.
type statusError struct {
	code int
	note string
}

func (e *statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", e.code, http.StatusText(e.code))) + e.note
}

func (e *statusError) Is(target error) bool {
	return target == fs.ErrNotExist && (e.code == http.StatusNotFound || e.code == http.StatusGone)
}

func statusOf(err error) int {
	var status *statusError
	if errors.As(err, &status) {
		return status.code
	}
	return 0
}

func (w web) Stat(ctx context.Context, paths []string) ([]Info, error) {
	infos := make([]Info, len(paths))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for i, path := range paths {
		group.Go(func() error {
			response, err := w.headers(ctx, path)
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			} else if err != nil {
				return fmt.Errorf("%s: %w", Shown(path), err)
			}
			infos[i] = describe(response)
			return response.Body.Close()
		})
	}
	return infos, group.Wait()
}

// headers asks with HEAD. Servers refuse that in many ways, 403 and 404 among them, so only a GET's refusal is believed.
func (w web) headers(ctx context.Context, path string) (*http.Response, error) {
	response, err := w.ask(ctx, http.MethodHead, path, nil)
	if code := statusOf(err); !isHangUp(err) && (code == 0 || isBusy(code)) {
		return response, err
	}
	response, err = w.ask(ctx, http.MethodGet, path, http.Header{"Range": {"bytes=0-0"}})
	if statusOf(err) == http.StatusRequestedRangeNotSatisfiable {
		return w.ask(ctx, http.MethodGet, path, nil)
	}
	return response, err
}

func describe(response *http.Response) Info {
	info := Info{Exists: true, Size: max(response.ContentLength, 0)}
	if response.StatusCode == http.StatusPartialContent {
		_, total, _ := strings.Cut(response.Header.Get("Content-Range"), "/")
		info.Size, _ = strconv.ParseInt(total, 10, 64)
	}
	info.Version = strings.TrimPrefix(response.Header.Get("ETag"), "W/")
	if changed, err := http.ParseTime(response.Header.Get("Last-Modified")); err == nil {
		info.Newest, info.Oldest = changed, changed
		if info.Version == "" {
			info.Version = fmt.Sprintf("%d-%d", changed.Unix(), info.Size)
		}
	}
	return info
}

func (w web) Open(ctx context.Context, path string) (io.ReadCloser, int64, error) {
	response, err := w.ask(ctx, http.MethodGet, path, nil)
	if err == nil && response.StatusCode == http.StatusPartialContent {
		err = errors.Join(&statusError{code: response.StatusCode}, response.Body.Close())
	}
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", Shown(path), err)
	}
	body := &download{ctx: ctx, where: Shown(path), body: response.Body, size: response.ContentLength}
	if tag := response.Header.Get("ETag"); strings.HasPrefix(tag, `"`) && response.Header.Get("Accept-Ranges") == "bytes" {
		body.resume = func(offset int64) (io.ReadCloser, error) { return w.rest(ctx, path, tag, offset) }
	}
	file := &webFile{body, body, nameFromServer(path, response)}
	// Servers also give this label to files that are meant to stay compressed.
	if response.Header.Get("Content-Encoding") != "gzip" || strings.HasSuffix(strings.ToLower(file.name), "gz") {
		return file, body.size, nil
	}
	plain, err := gzip.NewReader(body)
	if err != nil {
		return nil, 0, errors.Join(fmt.Errorf("%s: %w", Shown(path), inWords(err)), body.Close())
	}
	file.Reader = &download{ctx: ctx, where: Shown(path), body: plain, size: -1}
	return file, -1, nil
}

// webFile carries the name that FormatName gives.
type webFile struct {
	io.Reader
	io.Closer
	name string
}

func (w web) rest(ctx context.Context, path, tag string, offset int64) (io.ReadCloser, error) {
	response, err := w.ask(ctx, http.MethodGet, path, http.Header{"Range": {fmt.Sprintf("bytes=%d-", offset)}, "If-Range": {tag}})
	if err != nil {
		return nil, err
	}
	if response.Header.Get("ETag") != tag || !strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", offset)) {
		return nil, errors.Join(errors.New("the server did not send the rest of the same file"), response.Body.Close())
	}
	return response.Body, nil
}

// ask returns an answer that holds the file. It backs off while the server is busy or failing.
func (w web) ask(ctx context.Context, method, path string, header http.Header) (*http.Response, error) {
	address, _ := sheetExport(path)
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, errors.New("this is not a valid URL: write a % in it as %25, and punctuation in a password in the same way")
	}
	for name, values := range header {
		request.Header[name] = values
	}
	request.URL.RawQuery = strings.ReplaceAll(request.URL.RawQuery, " ", "%20")
	request.Header.Set("User-Agent", "flow")
	for try := 1; ; try++ {
		wait := w.network.firstPause << (try - 1)
		wait -= rand.N(wait / 4)
		response, err := w.client.Do(request)
		if err != nil {
			if err = withoutURL(err); !isHangUp(err) || method == http.MethodHead {
				return nil, err
			}
			if try == tries {
				return nil, fmt.Errorf("the server closed the connection without an answer, %d times", tries)
			}
		} else {
			refusal := refusalIn(response, inSheets(request.URL))
			if refusal == nil {
				return response, nil
			}
			_ = response.Body.Close()
			wait = max(wait, retryAfter(response))
			switch {
			case !isBusy(refusal.code) && (method == http.MethodHead || !isPassing(refusal.code)):
				return nil, refusal
			case wait > longestPause:
				refusal.note = fmt.Sprintf(", and asks to be left alone for %s", wait.Round(time.Second))
				return nil, refusal
			case try == tries:
				refusal.note = fmt.Sprintf(", %d times", tries)
				return nil, refusal
			}
		}
		if err := pause.For(ctx, wait); err != nil {
			return nil, err
		}
	}
}

func refusalIn(response *http.Response, isSheet bool) *statusError {
	code := response.StatusCode
	if isSheet {
		signIn := code == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html")
		if signIn || code == http.StatusUnauthorized || code == http.StatusForbidden {
			return &statusError{http.StatusUnauthorized, `: share the sheet with "Anyone with the link"`}
		}
	}
	// 202 Accepted is a promise of the file, with some other text in its place.
	if code/100 != 2 || code == http.StatusAccepted {
		return &statusError{code: code}
	}
	return nil
}

func isBusy(code int) bool {
	return code == http.StatusTooManyRequests || code == http.StatusServiceUnavailable
}

func isPassing(code int) bool {
	return code == http.StatusRequestTimeout || code >= 500 && code != http.StatusNotImplemented
}

func isHangUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
}

// retryAfter reads seconds or a date, which counts from the server's own clock.
func retryAfter(response *http.Response) time.Duration {
	text := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	if now, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		return until.Sub(now)
	}
	return time.Until(until)
}

// Shown spells a path for a message. A URL loses its user, password and query, where secrets go.
func Shown(path string) string {
	if !IsWeb(path) {
		return path
	}
	address, err := url.Parse(path)
	if err != nil {
		before, _, _ := strings.Cut(path, "?")
		if _, err := url.Parse(Scheme(path) + "://" + strings.SplitN(before+"///", "/", 4)[2]); err != nil && !strings.Contains(before, "@") {
			return Scheme(path) + "://..." // The ? may be part of a password.
		}
		return before[strings.LastIndex(before, "@")+1:]
	}
	shown := address.Scheme + "://" + address.Host + address.EscapedPath()
	if address.RawQuery != "" {
		shown += "?..."
	}
	return shown
}

func readOnly(path string) error {
	return fmt.Errorf("%s: flow reads URLs but cannot write them: upload with a shell step", Shown(path))
}

func (web) Create(_ context.Context, path string) (Writer, error) { return nil, readOnly(path) }
func (web) Remove(_ context.Context, path string) error           { return readOnly(path) }
func (web) Move(_ context.Context, _, to string) error            { return readOnly(to) }

func (web) List(_ context.Context, folder string, _ int) ([]string, error) {
	return nil, fmt.Errorf("%s: a web server does not list its files: name each one, or use %%for", Shown(folder))
}
