package store

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/minio/minio-go/v7"
)

// Stat reads listings: one page answers for up to 1,000 keys, and unlike HEAD it tells a missing key from a missing bucket.
func (s *s3) Stat(ctx context.Context, paths []string) ([]Info, error) {
	objects := make([]object, len(paths))
	keysIn := map[object][]string{}
	for i, path := range paths {
		o, err := s.locate(path)
		if err != nil {
			return nil, err
		}
		objects[i] = o
		keysIn[o.at("")] = append(keysIn[o.at("")], o.key)
	}
	found := map[object]tallies{}
	for bucket, keys := range keysIn {
		slices.Sort(keys)
		all := newTallies(keys)
		left, err := s.sweep(ctx, bucket, slices.Compact(keys), all)
		if err != nil {
			return nil, err
		}
		err = forEach(ctx, left, func(ctx context.Context, key string) error {
			return bucket.at(key).explain(s.statOne(ctx, bucket.at(key), all[key]))
		})
		if err != nil {
			return nil, err
		}
		found[bucket] = all
	}
	infos := make([]Info, len(paths))
	for i, o := range objects {
		infos[i] = found[o.at("")][o.key].info()
	}
	return infos, nil
}

// sweep answers for sorted keys from listings that span them, and returns the keys that are better asked for one by one.
// When a listing runs into other objects, its keys are split in two, which narrows the next listings.
func (s *s3) sweep(ctx context.Context, bucket object, keys []string, all tallies) (left []string, err error) {
	wasted := 0
	for groups := [][]string{keys}; len(groups) > 0; groups = groups[1:] {
		// A page takes about as long as four rounds of single requests.
		if keys = groups[0]; len(keys) <= s.worthAPage()*(1+4*wasted) {
			left = append(left, keys...)
			continue
		}
		rest, err := s.listAcross(ctx, bucket, keys, all)
		switch {
		case s3Code(err) == minio.AccessDenied: // A policy may allow narrower listings.
			left = append(left, keys...)
		case err != nil:
			return nil, bucket.at(keys[0]).explain(err)
		case len(rest) > 0:
			groups = append(groups, rest[:len(rest)/2], rest[len(rest)/2:])
			wasted++
		}
	}
	return left, nil
}

// worthAPage is how many keys a page of a listing has to answer.
func (s *s3) worthAPage() int { return min(requestsAtOnce, s.pageSize/2) }

// listAcross reads one listing for as long as its pages answer enough keys, and returns the others.
func (s *s3) listAcross(ctx context.Context, bucket object, keys []string, all tallies) (rest []string, err error) {
	options := minio.ListObjectsOptions{Prefix: sharedStart(keys[0], keys[len(keys)-1]), Recursive: true, MaxKeys: s.pageSize}
	// MinIO leaves out keys when a listing starts inside a subfolder of its prefix.
	name, _, _ := strings.Cut(keys[0][len(options.Prefix):], "/")
	if _, last := utf8.DecodeLastRuneInString(name); last < len(name) {
		options.StartAfter = options.Prefix + name[:len(name)-last]
	}
	seen, count := newTallies(keys), 0
	maps.Copy(all, seen)
	rest = slices.Clone(keys)
	for entry, err := range bucket.list(ctx, options) {
		if err != nil {
			return nil, err
		}
		seen.add(entry.Key, objectInfo(entry))
		if count++; count%s.pageSize == 0 {
			before := len(rest)
			rest = slices.DeleteFunc(rest, func(key string) bool {
				// "0" is the character after "/", so the key's folder lies wholly behind.
				return seen[key].file.Size > 0 || key != "" && entry.Key >= key+"0"
			})
			if len(rest) == 0 || before-len(rest) < s.worthAPage() {
				return rest, nil
			}
		}
	}
	return nil, nil
}

func sharedStart(a, b string) string {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return strings.ToValidUTF8(a[:n], "")
}

// statOne fills t afresh.
func (s *s3) statOne(ctx context.Context, o object, t *tally) error {
	*t = tally{}
	mayBeFolder := false
	// A key comes first among those that start with it.
	for entry, err := range o.list(ctx, minio.ListObjectsOptions{Prefix: o.key, Recursive: true, MaxKeys: 1}) {
		if s3Code(err) == minio.AccessDenied && o.key != "" {
			return s.statUnlisted(ctx, o, t)
		} else if err != nil {
			return err
		}
		if entry.Key == o.key {
			t.file = objectInfo(entry)
		}
		mayBeFolder = t.file.Size == 0
		break
	}
	if !mayBeFolder {
		return nil
	}
	return s.statFolder(ctx, o, t)
}

// statUnlisted serves buckets that let their objects be read but not listed, or listed only inside some folders.
func (s *s3) statUnlisted(ctx context.Context, o object, t *tally) error {
	entry, err := o.server.StatObject(ctx, o.bucket, o.key, minio.StatObjectOptions{})
	if err == nil {
		t.file = objectInfo(entry)
		return nil
	}
	if code := s3Code(err); code != minio.NoSuchKey && code != minio.AccessDenied {
		return err
	}
	// Whether there is such a folder can be known only from a listing.
	if listErr := s.statFolder(ctx, o, t); listErr != nil || t.folder.Exists || s3Code(err) == minio.NoSuchKey {
		return listErr
	}
	return err
}

func (s *s3) statFolder(ctx context.Context, o object, t *tally) error {
	for entry, err := range o.list(ctx, minio.ListObjectsOptions{Prefix: o.prefix(), Recursive: true, MaxKeys: s.pageSize}) {
		if err != nil {
			return err
		}
		t.addBelow(strings.TrimPrefix(entry.Key, o.prefix()), objectInfo(entry))
	}
	return nil
}

func objectInfo(entry minio.ObjectInfo) Info {
	return Info{Exists: true, Newest: entry.LastModified, Oldest: entry.LastModified, Size: entry.Size, Version: entry.ETag}
}
