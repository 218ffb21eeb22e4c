package journal

import (
	"encoding/binary"
	"time"
)

// Stamp is how a file, folder, object or table stood at one moment.
type Stamp struct {
	// Key is the path, with any secret in it hidden.
	Key string
	// Time is in nanoseconds: the newest for an input, the oldest for an output. Size is -1 for what had no data.
	Time, Size int64
	// Version is a hash of a folder's listing, an ETag or a table's version. Sum is a hash of the content. Either may be 0.
	Version, Sum uint64
}

// Record tells of a step's last success.
type Record struct {
	// Recipe is the hash of the recipe's text.
	Recipe   uint64
	Ended    time.Time
	Duration time.Duration
	// Accepted says that the user vouched for the outputs.
	Accepted bool
	// Parts are the keys of the files that the step's globs stood for.
	Outputs, Inputs, Parts []Stamp
	// Doubtful says that a later record of the step may have been lost. It is not stored.
	Doubtful bool
}

func (r *Record) appendTo(to []byte) []byte {
	to = appendStamps(appendStamps(to, r.Outputs), r.Parts)
	to = binary.LittleEndian.AppendUint64(to, r.Recipe)
	ended, accepted := int64(0), uint64(0)
	if !r.Ended.IsZero() {
		ended = r.Ended.UnixMilli()
	}
	if r.Accepted {
		accepted = 1
	}
	for _, number := range []uint64{uint64(ended), uint64(r.Duration.Microseconds()), accepted} {
		to = binary.AppendUvarint(to, number)
	}
	return appendStamps(to, r.Inputs)
}

func appendStamps(to []byte, stamps []Stamp) []byte {
	to = binary.AppendUvarint(to, uint64(len(stamps)))
	for _, s := range stamps {
		to = append(binary.AppendUvarint(to, uint64(len(s.Key))), s.Key...)
		to = binary.LittleEndian.AppendUint64(to, uint64(s.Time))
		for _, number := range [...]uint64{uint64(s.Size + 1), s.Version, s.Sum} {
			to = binary.AppendUvarint(to, number)
		}
	}
	return to
}

// reader takes a payload apart without copying it. Past the end it gives zeros.
type reader struct{ rest string }

func (r *reader) take(n uint64) string {
	n = min(n, uint64(len(r.rest)))
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) fixed(size uint64) (value uint64) {
	bytes := r.take(size)
	for i := len(bytes) - 1; i >= 0; i-- {
		value = value<<8 | uint64(bytes[i])
	}
	return value
}

func (r *reader) number() (value uint64) {
	for shift := 0; len(r.rest) > 0; shift += 7 {
		next := r.rest[0]
		r.rest = r.rest[1:]
		if value |= uint64(next&0x7f) << shift; next < 0x80 {
			break
		}
	}
	return value
}

func (r *reader) stamps(into []Stamp) []Stamp {
	into = into[:0]
	for count := r.number(); count > 0 && len(r.rest) > 0; count-- {
		into = append(into, Stamp{Key: r.take(r.number()), Time: int64(r.fixed(8)), Size: int64(r.number()) - 1, Version: r.number(), Sum: r.number()})
	}
	return into
}

// decode reuses the record's slices.
func (r *Record) decode(payload string) {
	in := reader{payload}
	r.Outputs, r.Parts = in.stamps(r.Outputs), in.stamps(r.Parts)
	r.Recipe, r.Ended = in.fixed(8), time.Time{}
	if ended := in.number(); ended != 0 {
		r.Ended = time.UnixMilli(int64(ended))
	}
	r.Duration, r.Accepted = time.Duration(in.number())*time.Microsecond, in.number() == 1
	r.Inputs = in.stamps(r.Inputs)
}
