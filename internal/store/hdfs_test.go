package store

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"example.com/flow/internal/testenv"
)

// realHDFS gives a folder on the cluster that scripts/hdfs.sh starts.
func realHDFS(t *testing.T, env map[string]string) (Store, string) {
	root := testenv.Service(t, "FLOW_TEST_HDFS") + "/" + rand.Text()
	env["HADOOP_HOME"] = testenv.Service(t, "FLOW_TEST_HADOOP_HOME")
	return storeFor(t, root, env), root
}

func TestHDFSConforms(t *testing.T) {
	t.Parallel()
	s, root := realHDFS(t, map[string]string{})
	conform(t, s, root)
}

func TestHDFSRefusalIsNotAbsence(t *testing.T) {
	t.Parallel()
	s, root := realHDFS(t, map[string]string{})
	// With no server named, the client takes the one in its settings.
	_, folder := splitHDFS(root)
	put(t, s, "hdfs:"+folder+"/a", "kept")
	_, err := s.(hdfs).run(t.Context(), nil, "chmod", "700", root)
	must(t, err)
	stranger, _ := realHDFS(t, map[string]string{"HADOOP_USER_NAME": "stranger"})
	_, err = stranger.Stat(t.Context(), []string{root + "/a"})
	wantError(t, err, root, "Permission denied")
	wantError(t, tryPut(t, stranger, root+"/a", "lost"), "Permission denied")
	wantError(t, tryPut(t, s, root, "a file"), "a folder is in the way")
}

func TestHDFSServerDown(t *testing.T) {
	t.Parallel()
	s, _ := realHDFS(t, map[string]string{})
	address := closedAddress(t)
	_, err := s.Stat(t.Context(), []string{"hdfs://" + address + "/a"})
	wantError(t, err, address, "Connection refused")
}

func TestHDFSClientThatDiesHalfWay(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/hadoop", []byte("#!/bin/sh\necho half; echo 'cat: Could not obtain block' >&2; exit 1\n"), 0o755))
	text, err := tryGet(t, storeFor(t, "hdfs:", map[string]string{"PATH": dir}), "hdfs:/a")
	wantError(t, err, "hdfs:/a", "Could not obtain block")
	if !strings.HasPrefix(text, "half") {
		t.Errorf("read %q", text)
	}
}

func TestHDFSWithoutAClient(t *testing.T) {
	_, err := storeFor(t, "hdfs:", nil).Stat(t.Context(), []string{"hdfs:/a"})
	wantError(t, err, "hdfs:///a", "HADOOP_HOME")
}
