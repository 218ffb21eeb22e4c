package preview

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/zeebo/xxh3"

	"example.com/flow/internal/workspace"
)

// cacheVersion changes with the layout of the file, and with anything that would make a preview come out differently.
const cacheVersion = 1

// cache holds the costly previews, each for as long as its artifact is unchanged.
type cache struct {
	path    string
	mutex   sync.Mutex
	changed bool
	stored  cacheFile
}

type cacheFile struct {
	Version int `json:"version"`
	// Secrets is the version of .env, whose values were masked.
	Secrets string                `json:"secrets"`
	Entries map[string]cacheEntry `json:"entries"`
}

type cacheEntry struct {
	Stamp string `json:"stamp"`
	finding
}

func openCache(w *workspace.Workspace) *cache {
	secrets := ""
	if info, err := os.Stat(filepath.Join(w.Dir, ".env")); err == nil {
		secrets = fileVersion(info)
	}
	c := &cache{path: filepath.Join(w.StateDir, "previews.json")}
	if !load(c.path, &c.stored) || c.stored.Version != cacheVersion || c.stored.Secrets != secrets || c.stored.Entries == nil {
		c.changed = len(c.stored.Entries) > 0
		c.stored = cacheFile{cacheVersion, secrets, map[string]cacheEntry{}}
	}
	return c
}

// stamp changes with the artifact, and with how it is read.
func (s *snapshot) stamp() string { return storedKey(fmt.Sprint(s.version, s.Reading)) }

func (c *cache) get(s *snapshot) (finding, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	entry := c.stored.Entries[s.key]
	return entry.finding, entry.Preview != nil && entry.Stamp == s.stamp() && !s.Absent
}

func (c *cache) put(s *snapshot, found finding) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if s.version != "" {
		c.stored.Entries[s.key], c.changed = cacheEntry{s.stamp(), found}, true
	}
}

func (c *cache) save() error {
	if !c.changed {
		return nil
	}
	return save(c.path, c.stored)
}

// storedKey is a hash, since a name may hold a secret.
func storedKey(name string) string { return fmt.Sprintf("%x", xxh3.HashString128(name).Bytes()) }

// load reports false for a file that is missing or damaged. Nothing here is worth failing for.
func load(path string, into any) bool {
	data, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(data, into) == nil
}

// save writes by rename, since reports take no lock.
func save(path string, value any) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if err := json.NewEncoder(file).Encode(value); err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
