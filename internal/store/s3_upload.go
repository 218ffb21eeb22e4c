package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"mime"
	"path"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"
)

const (
	// An object has at most 10,000 parts and its size is not known ahead, so parts double in size every partsPerSize.
	firstPartSize = 8 << 20
	partsPerSize  = 1000
	partsAtOnce   = 3
)

func (s *s3) Create(ctx context.Context, path string) (Writer, error) {
	o, err := s.locate(path)
	if err != nil {
		return nil, err
	}
	if o.key == "" {
		return nil, fmt.Errorf("%s is a whole bucket: add a file's name", path)
	}
	u := &upload{object: o, spare: make(chan []byte, partsAtOnce+1)}
	u.ctx, u.cancel = context.WithCancel(ctx)
	u.sending, u.sendingCtx = errgroup.WithContext(u.ctx)
	u.sending.SetLimit(partsAtOnce)
	return u, nil
}

// upload sends a small object in one request and a large one by parts. S3 shows neither until it is complete.
type upload struct {
	object
	ctx, sendingCtx context.Context
	cancel          context.CancelFunc
	sending         *errgroup.Group
	buffer          []byte
	spare           chan []byte
	// id is "" until there is a first part, and again once the upload has ended.
	id    string
	parts []*minio.CompletePart
	err   error
}

func (u *upload) Write(p []byte) (int, error) {
	written := 0
	for written < len(p) && u.err == nil {
		room := firstPartSize<<(len(u.parts)/partsPerSize) - len(u.buffer)
		if room == 0 {
			u.err = u.explain(u.sendPart())
			continue
		}
		n := min(room, len(p)-written)
		u.buffer = append(u.buffer, p[written:written+n]...)
		written += n
	}
	return written, u.err
}

func (u *upload) options() minio.PutObjectOptions {
	// The MD5 that goes with each request already guards its bytes.
	return minio.PutObjectOptions{ContentType: mime.TypeByExtension(path.Ext(u.key)), DisableContentSha256: true}
}

func (u *upload) sendPart() error {
	if u.id == "" {
		var err error
		if u.id, err = u.server.NewMultipartUpload(u.ctx, u.bucket, u.key, u.options()); err != nil {
			return err
		}
	}
	data, part := u.buffer, &minio.CompletePart{PartNumber: len(u.parts) + 1}
	u.parts = append(u.parts, part)
	u.sending.Go(func() error {
		sent, err := u.server.PutObjectPart(u.sendingCtx, u.bucket, u.key, u.id, part.PartNumber, bytes.NewReader(data), int64(len(data)),
			minio.PutObjectPartOptions{Md5Base64: checksum(data), DisableContentSha256: true})
		if err == nil {
			part.ETag = sent.ETag
			u.spare <- data[:0]
		}
		return err
	})
	select {
	case u.buffer = <-u.spare:
	default:
		u.buffer = make([]byte, 0, len(data))
	}
	return context.Cause(u.sendingCtx)
}

func checksum(data []byte) string {
	sum := md5.Sum(data)
	return base64.StdEncoding.EncodeToString(sum[:])
}

func (u *upload) Commit() error {
	defer u.Abort()
	if u.err != nil {
		return u.err
	}
	if u.id == "" {
		_, err := u.server.PutObject(u.ctx, u.bucket, u.key, bytes.NewReader(u.buffer), int64(len(u.buffer)), checksum(u.buffer), "", u.options())
		return u.explain(err)
	}
	if err := cmp.Or(u.sendPart(), u.sending.Wait()); err != nil {
		return u.explain(err)
	}
	parts := make([]minio.CompletePart, len(u.parts))
	for i, part := range u.parts {
		parts[i] = *part
	}
	if _, err := u.server.CompleteMultipartUpload(u.ctx, u.bucket, u.key, u.id, parts, minio.PutObjectOptions{}); err != nil {
		return u.explain(err)
	}
	u.id = ""
	return nil
}

// Abort also frees the parts on the server, which are paid for as long as they lie there.
func (u *upload) Abort() {
	u.cancel()
	_ = u.sending.Wait()
	if u.id != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), 5*time.Second)
		defer cancel()
		_ = u.server.AbortMultipartUpload(ctx, u.bucket, u.key, u.id)
	}
	u.id, u.buffer, u.err = "", nil, cmp.Or(u.err, context.Canceled)
}
