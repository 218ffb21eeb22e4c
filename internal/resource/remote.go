package resource

import (
	"context"

	"example.com/flow/internal/ref"
	"example.com/flow/internal/store"
)

// remote is the backend of URLs, S3 and HDFS. An object appears whole or not at all, so none is kept.
type remote struct{ stores *store.Set }

func (b remote) Inspect(ctx context.Context, queries []Query) ([]State, error) {
	paths := make([]string, len(queries))
	for i, q := range queries {
		paths[i] = q.Stored()
	}
	home, err := b.stores.For(paths[0])
	if err != nil {
		return nil, err
	}
	infos, err := home.Stat(ctx, paths)
	states := make([]State, len(infos))
	for i, info := range infos {
		states[i] = State{
			Exists: info.Exists, Folder: info.Folder, External: true, Volatile: info.Exists && info.Version == "" && info.Newest.IsZero(),
			Newest: nanoseconds(info.Newest), Oldest: nanoseconds(info.Oldest), Size: max(info.Size, 0), Version: hashVersion(info.Version),
		}
	}
	return states, err
}

func (remote) Digest(context.Context, ref.Ref, Depth) uint64 { return 0 }
func (remote) Files(ref.Ref) []string                        { return nil }
func (remote) CheckMerge(context.Context, ref.Ref) error     { return nil }

func (b remote) Merge(ctx context.Context, r ref.Ref) error {
	home, err := b.stores.For(r.Path)
	if err != nil {
		return err
	}
	return home.Move(ctx, r.Stored(), r.Path)
}

func (b remote) Remove(ctx context.Context, r ref.Ref) error {
	home, err := b.stores.For(r.Path)
	if err != nil {
		return err
	}
	return home.Remove(ctx, r.Stored())
}

// List names what lies in a local or remote folder, as Local.List does.
func (s *Set) List(ctx context.Context, folder ref.Ref, depth int) ([]string, error) {
	if folder.Sort == ref.Local {
		return s.Local.List(ctx, folder.Stored(), depth)
	}
	home, err := s.remote.stores.For(folder.Path)
	if err != nil {
		return nil, err
	}
	return home.List(ctx, folder.Stored(), depth)
}
