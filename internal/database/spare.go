package database

import "sync"

// reusable is a Conn that costs more to open than to hand on. A new SQLite connection parses the whole
// schema, which would make a workflow's time grow with the square of its tables.
type reusable interface {
	// rest makes it as good as new, holding no lock, or reports that it cannot be.
	rest() bool
	// resume reports whether it can serve a new session.
	resume(access Access) bool
}

// spare keeps one connection between sessions. A nil spare keeps none.
type spare struct {
	mu     sync.Mutex
	conn   Conn
	closed bool
}

// take gives nil if there is no connection to use.
func (s *spare) take(access Access) Conn {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	conn := s.conn
	if s.conn = nil; conn != nil && !conn.(reusable).resume(access) {
		_ = conn.Close() // it has nothing open
		return nil
	}
	return conn
}

// keep reports whether it has taken over the connection.
func (s *spare) keep(conn Conn) bool {
	candidate, able := conn.(reusable)
	if s == nil || !able {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.conn != nil || !candidate.rest() {
		return false
	}
	s.conn = conn
	return true
}

func (s *spare) close() error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	conn := s.conn
	if s.conn, s.closed = nil, true; conn == nil {
		return nil
	}
	return conn.Close()
}
