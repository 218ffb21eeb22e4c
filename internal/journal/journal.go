package journal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/zeebo/xxh3"
)

// The journal is a line "flow journal VERSION", then frames: a payload's length
// and checksum, four bytes each, and the payload, whose first byte is its type.
const (
	headerFormat = "flow journal %d\n"

	frameRecord = 'R'
	frameRecipe = 'T'
	frameForget = 'F'
	// frameLost casts doubt on the records before it, and frameFound ends the doubt.
	frameLost  = 'L'
	frameFound = 'K'
)

// Journal holds the last record for each output. It is safe for concurrent use.
type Journal struct {
	folder Folder
	// Damage says what was wrong with the file, or is "".
	Damage string

	mutex sync.RWMutex
	// frames are the record frames' payloads in order, and latest indexes them by output.
	frames  []string
	latest  map[string]int32
	recipes map[uint64]string
	lost    bool
	// doubtful counts the frames that came before a loss.
	doubtful int32

	loaded  fs.FileInfo
	file    *os.File
	size    int64
	scratch []Stamp
}

// Load reads a workflow's journal, and writes nothing. A journal that is damaged gives what comes before the damage.
func Load(folder Folder) (*Journal, error) {
	j := &Journal{folder: folder, latest: map[string]int32{}, recipes: map[uint64]string{}}
	file, err := os.Open(j.path())
	if isAbsent(err) {
		if _, err := os.Stat(folder.join("history")); err == nil {
			j.lose("is gone")
		}
		return j, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if j.loaded, err = file.Stat(); err != nil {
		return nil, err
	}
	var text strings.Builder
	text.Grow(int(j.loaded.Size()))
	if _, err := io.CopyBuffer(&text, io.LimitReader(file, j.loaded.Size()), make([]byte, min(j.loaded.Size()+1, 256<<10))); err != nil {
		return nil, err
	}
	return j, j.parse(text.String())
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func (j *Journal) path() string { return j.folder.join("journal") }

func (j *Journal) lose(how string) {
	j.Damage = fmt.Sprintf("%s %s; a step that it no longer vouches for runs again unless it is surely fresh", j.path(), how)
	j.apply(string(rune(frameLost)))
}

func (j *Journal) parse(text string) error {
	header, rest, _ := strings.Cut(text, "\n")
	var found int
	if _, err := fmt.Sscanf(header+"\n", headerFormat, &found); err != nil || found < 1 {
		j.lose("is damaged")
		return nil
	} else if found > version {
		return &NewerError{j.path(), found}
	}
	const typicalFrame = 100
	j.latest, j.frames = make(map[string]int32, len(rest)/typicalFrame), make([]string, 0, len(rest)/typicalFrame)
	for in := (reader{rest}); in.rest != ""; {
		length, sum := in.fixed(4), in.fixed(4)
		payload := in.take(length)
		if length == 0 || uint64(len(payload)) < length || uint32(xxh3.HashString(payload)) != uint32(sum) {
			if in.rest == "" {
				j.lose("has a torn end")
			} else {
				j.lose("is damaged")
			}
			break
		}
		j.apply(payload)
	}
	return nil
}

func (j *Journal) apply(payload string) {
	in := reader{payload[1:]}
	switch payload[0] {
	case frameRecord:
		for range 2 {
			j.scratch = in.stamps(j.scratch)
			for i := range j.scratch {
				j.latest[j.scratch[i].Key] = int32(len(j.frames))
			}
		}
		j.frames = append(j.frames, payload)
	case frameRecipe:
		j.recipes[in.fixed(8)] = payload[min(9, len(payload)):]
	case frameForget:
		delete(j.latest, in.rest)
	case frameLost:
		j.lost, j.doubtful = true, int32(len(j.frames))
	case frameFound:
		j.lost, j.doubtful = false, 0
	}
}

// Current reports whether the file is still as it was when loaded.
func (j *Journal) Current() bool {
	now, err := os.Stat(j.path())
	if err != nil || j.loaded == nil {
		return err != nil && j.loaded == nil
	}
	return os.SameFile(now, j.loaded) && now.Size() == j.loaded.Size() && now.ModTime().Equal(j.loaded.ModTime())
}

// Lookup fills in the last record of the step that made an output, reusing the slices of into.
func (j *Journal) Lookup(key string, into *Record) bool {
	j.mutex.RLock()
	at, ok := j.latest[key]
	var payload string
	if ok {
		payload, into.Doubtful = j.frames[at], at < j.doubtful
	}
	j.mutex.RUnlock()
	if ok {
		into.decode(payload[1:])
	}
	return ok
}

// Made reports whether any record has this output.
func (j *Journal) Made(key string) bool {
	j.mutex.RLock()
	defer j.mutex.RUnlock()
	_, ok := j.latest[key]
	return ok
}

// Recipe is the text of a record's recipe.
func (j *Journal) Recipe(hash uint64) string {
	j.mutex.RLock()
	defer j.mutex.RUnlock()
	return j.recipes[hash]
}

// Lost reports whether records went missing since the last run of the whole workflow.
func (j *Journal) Lost() bool {
	j.mutex.RLock()
	defer j.mutex.RUnlock()
	return j.lost
}

// OpenForWriting makes, mends or compacts the file as needed. Call it under the lock.
func (j *Journal) OpenForWriting() (err error) {
	if j.file != nil {
		return nil
	}
	const slack = 1000
	if j.loaded == nil || j.Damage != "" || len(j.frames) > 2*len(j.latest)+slack {
		if err := replaceFile(j.path(), j.compacted(), j.loaded != nil); err != nil {
			return err
		}
	}
	if j.file, err = os.OpenFile(j.path(), os.O_WRONLY|os.O_APPEND, 0); err != nil {
		return err
	}
	j.Damage = ""
	j.size, err = j.file.Seek(0, io.SeekEnd)
	return err
}

func (j *Journal) compacted() []byte {
	live := make([]bool, len(j.frames))
	for _, at := range j.latest {
		live[at] = true
	}
	text := fmt.Appendf(nil, headerFormat, version)
	written := map[uint64]bool{}
	var record Record
	for at := 0; at <= len(j.frames); at++ {
		if j.lost && at == int(j.doubtful) {
			text = appendFrame(text, []byte{frameLost})
		}
		if at == len(j.frames) || !live[at] {
			continue
		}
		if record.decode(j.frames[at][1:]); !written[record.Recipe] {
			written[record.Recipe] = true
			text = appendFrame(text, recipePayload(record.Recipe, j.recipes[record.Recipe]))
		}
		text = appendFrame(text, []byte(j.frames[at]))
		for _, stamp := range slices.Concat(record.Outputs, record.Parts) {
			if _, ok := j.latest[stamp.Key]; !ok {
				text = appendFrame(text, append([]byte{frameForget}, stamp.Key...))
			}
		}
	}
	return text
}

func recipePayload(hash uint64, text string) []byte {
	return append(binary.LittleEndian.AppendUint64([]byte{frameRecipe}, hash), text...)
}

func appendFrame(to, payload []byte) []byte {
	to = binary.LittleEndian.AppendUint32(to, uint32(len(payload)))
	to = binary.LittleEndian.AppendUint32(to, uint32(xxh3.Hash(payload)))
	return append(to, payload...)
}

// Put appends a record. recipe gives the text of its recipe, and is called only if the journal lacks it.
func (j *Journal) Put(record *Record, recipe func() string) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if _, ok := j.recipes[record.Recipe]; !ok {
		return j.append(recipePayload(record.Recipe, recipe()), record.appendTo([]byte{frameRecord}))
	}
	return j.append(record.appendTo([]byte{frameRecord}))
}

// Forget drops the record of an output.
func (j *Journal) Forget(key string) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if _, ok := j.latest[key]; !ok {
		return nil
	}
	return j.append(append([]byte{frameForget}, key...))
}

// Found says that every step has been run or vouched for since the loss.
func (j *Journal) Found() error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if !j.lost {
		return nil
	}
	return j.append([]byte{frameFound})
}

func (j *Journal) append(payloads ...[]byte) error {
	var frames []byte
	for _, payload := range payloads {
		frames = appendFrame(frames, payload)
	}
	if _, err := j.file.Write(frames); err != nil {
		// A part of a frame would hide all that follows it.
		return errors.Join(err, j.file.Truncate(j.size))
	}
	j.size += int64(len(frames))
	for _, payload := range payloads {
		j.apply(string(payload))
	}
	return nil
}

// Close ends writing. The records can still be read.
func (j *Journal) Close() error {
	if j.file == nil {
		return nil
	}
	j.loaded, _ = j.file.Stat()
	err := j.file.Close()
	j.file = nil
	return err
}
