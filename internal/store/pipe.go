package store

import (
	"context"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// IsPipe reports whether a local path leads to a named pipe, which can be read only once.
func IsPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

// openPipe gives a reader that ends with ctx. Opening a pipe waits for a writer and cannot be interrupted, so it is done aside.
func openPipe(ctx context.Context, path string) io.ReadCloser {
	ctx, cancel := context.WithCancel(ctx)
	reader, writer := io.Pipe()
	opened, ended := make(chan struct{}), make(chan struct{})
	go func() {
		file, err := os.Open(path)
		if close(opened); err == nil {
			context.AfterFunc(ctx, func() { _ = file.Close() })
			_, err = io.Copy(writer, file)
		}
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		writer.CloseWithError(err)
	}()
	context.AfterFunc(ctx, func() {
		writer.CloseWithError(context.Cause(ctx))
		wakeOpener(path, opened)
		close(ended)
	})
	return pipeReader{reader, func() {
		cancel()
		<-ended // else the next reader might be the one that is woken
	}}
}

// wakeOpener is the writer that an abandoned open waits for. Left waiting, it would take what is meant for the next reader.
func wakeOpener(path string, opened <-chan struct{}) {
	for range 100 {
		select {
		case <-opened:
			return
		default:
		}
		if file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
			_ = file.Close()
		}
		time.Sleep(time.Millisecond)
	}
}

type pipeReader struct {
	*io.PipeReader
	end func()
}

func (p pipeReader) Close() error {
	p.end()
	return p.PipeReader.Close()
}
