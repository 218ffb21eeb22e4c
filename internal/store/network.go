package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

const (
	patienceVariable = "FLOW_NETWORK_TIMEOUT"
	defaultPatience  = time.Minute
	// tries is how often a request is made before its failure stands.
	tries = 5
	// requestsAtOnce bounds the requests of one call to a store.
	requestsAtOnce = 8
)

// network is the HTTP transport under the web and S3 stores. It gives up on a
// server that falls silent, but never on one that is merely slow.
type network struct {
	transport *http.Transport
	patience  time.Duration
	// firstPause is the wait before a second try; each later one doubles.
	firstPause time.Duration
	badSetting error
}

func newNetwork(config Config) *network {
	n := &network{patience: defaultPatience, firstPause: 500 * time.Millisecond}
	if text := config.Getenv(patienceVariable); text != "" {
		var err error
		if n.patience, err = time.ParseDuration(text); err != nil || n.patience <= 0 {
			n.badSetting = fmt.Errorf("%s is %q: write a time such as 90s or 5m", patienceVariable, text)
		}
	}
	n.transport = &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           n.dial,
		ForceAttemptHTTP2:     true,
		TLSHandshakeTimeout:   n.patience,
		ResponseHeaderTimeout: n.patience,
		IdleConnTimeout:       time.Minute,
		MaxIdleConnsPerHost:   2 * requestsAtOnce,
		// Bytes as stored have a length to check, and an offset to resume from.
		DisableCompression: true,
	}
	return n
}

func (n *network) dial(ctx context.Context, kind, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: min(n.patience, 20*time.Second)}
	conn, err := dialer.DialContext(ctx, kind, address)
	if err != nil {
		return nil, err
	}
	return impatientConn{conn, n.patience}, nil
}

// impatientConn fails an upload that the server has stopped taking.
type impatientConn struct {
	net.Conn
	patience time.Duration
}

func (c impatientConn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.patience)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

func (n *network) RoundTrip(request *http.Request) (*http.Response, error) {
	if n.badSetting != nil {
		return nil, n.badSetting
	}
	ctx, cancel := context.WithCancel(request.Context())
	response, err := n.transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		cancel()
		var timeout net.Error
		if errors.As(err, &timeout) && timeout.Timeout() && request.Context().Err() == nil && !isDialError(err) {
			err = silenceError{n.patience}
		}
		return nil, err
	}
	alarm := time.AfterFunc(n.patience, cancel)
	alarm.Stop()
	response.Body = &impatientBody{response.Body, n.patience, alarm, cancel}
	return response, nil
}

// impatientBody counts only the time inside Read, so that a slow reader is not taken for a silent server.
type impatientBody struct {
	io.ReadCloser
	patience time.Duration
	alarm    *time.Timer
	cancel   context.CancelFunc
}

func (b *impatientBody) Read(p []byte) (int, error) {
	b.alarm.Reset(b.patience)
	n, err := b.ReadCloser.Read(p)
	if !b.alarm.Stop() {
		err = silenceError{b.patience}
	}
	return n, err
}

func (b *impatientBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}

type silenceError struct{ after time.Duration }

func (e silenceError) Error() string {
	return fmt.Sprintf("the server was silent for %s (%s sets how long flow waits)", e.after, patienceVariable)
}

func isDialError(err error) bool {
	var op *net.OpError
	return errors.As(err, &op) && op.Op == "dial"
}

// withoutURL drops the address that net/http puts in its errors, since a query may hold a secret.
func withoutURL(err error) error {
	var wrapped *url.Error
	if errors.As(err, &wrapped) {
		return wrapped.Err
	}
	return err
}

// inWords replaces the EOF errors, which a decoder would take for the end of its input.
func inWords(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the connection was closed")
	}
	return err
}
