package store

import (
	"context"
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

// sweep lists the bucket from each unanswered key onwards, for as long as a page answers
// more keys than asking for them side by side would. It returns the keys that are left.
func (s *s3) sweep(ctx context.Context, bucket object, keys []string, all tallies) ([]string, error) {
	worthwhile := min(requestsAtOnce, s.pageSize/2)
	reached := ""
	for len(keys) > worthwhile {
		options := minio.ListObjectsOptions{Prefix: sharedStart(keys[0], keys[len(keys)-1]), Recursive: true, MaxKeys: s.pageSize}
		_, last := utf8.DecodeLastRuneInString(keys[0])
		if after := max(reached, keys[0][:len(keys[0])-last]); after >= options.Prefix {
			options.StartAfter = after
		}
		count := 0
		for entry, err := range bucket.list(ctx, options) {
			if s3Code(err) == minio.AccessDenied {
				return keys, nil // A policy may allow narrower listings.
			} else if err != nil {
				return nil, bucket.at(keys[0]).explain(err)
			}
			all.add(entry.Key, objectInfo(entry))
			reached = entry.Key
			if count++; count == s.pageSize {
				break
			}
		}
		if count < s.pageSize {
			return nil, nil
		}
		before := len(keys)
		keys = slices.DeleteFunc(keys, func(key string) bool {
			// "0" is the character after "/", so the key's folder lies wholly behind.
			return all[key].file.Size > 0 || key != "" && reached >= key+"0"
		})
		if before-len(keys) < worthwhile {
			break
		}
	}
	return keys, nil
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
