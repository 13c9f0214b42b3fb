package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/daybook/daybook/internal/glue"
	"github.com/daybook/daybook/internal/project"
	"github.com/daybook/daybook/internal/store"
)

const (
	maxListed   = 10_000
	removeLimit = 5 * time.Second // Within stopGrace, so that a probe is removed before the process ends.
)

// scratchName is fit for a folder, a table and a database. deploy/iam/doctor.json knows its prefix.
func scratchName() string { return "daybook_doctor_" + strings.ToLower(rand.Text()[:16]) }

func below(url, folder string) string { return strings.TrimRight(url, "/") + "/" + folder }

func (s *subject) open(url string) (store.Store, error) {
	return store.New(s.session, url, s.settings.AWS.KMSKey)
}

func (s *subject) checkSource(ctx context.Context) (string, error) {
	root := s.settings.Source
	if from := s.settings.Tables.From; s.settings.OwnTables() {
		table, err := glue.New(s.session, from.CatalogID).Table(ctx, from.Database, from.Table)
		if err != nil {
			return "", err
		}
		if table == nil {
			return "", fixBy("create it, or correct source_table, source_catalog_id or region", "Glue has no table %s", from)
		}
		_, path, found := strings.Cut(glue.Location(table.StorageDescriptor), "://") // It may be s3a://.
		if !found {
			return "", fixBy("set source_table to a table with files in S3", "%s has no location", from)
		}
		root = "s3://" + path
	}
	read, err := s.readOne(ctx, root)
	if err != nil {
		return "", err
	}
	d, err := s.project.Dataset(ctx, s.settings.Name)
	if err != nil {
		return "", err
	}
	return "listed, and read " + read, d.CheckFormat(ctx)
}

// readOne reads the start of the first object that could be a log, and returns its URL.
func (s *subject) readOne(ctx context.Context, root string) (string, error) {
	raw, err := project.OpenStore(ctx, root, s.settings.SourceAWS())
	if err != nil {
		return "", err
	}
	warehouse, inside := store.Within(root, s.settings.Warehouse)
	skip := func(key string) string {
		if inside && strings.HasPrefix(key, warehouse+"/") {
			return warehouse + "/"
		}
		return ""
	}
	listed := 0
	for object, err := range raw.List(ctx, "", skip) {
		if err != nil {
			return "", err
		}
		if listed++; listed > maxListed {
			return "", fixBy("restore them, or point the dataset at newer logs", "the first %d objects of %s are archived or empty", maxListed, root)
		}
		if object.Size == 0 || object.Archived || raw.URL(object.Key) == s.settings.ConfigPath {
			continue
		}
		body, err := raw.Open(ctx, object.Key)
		if err != nil {
			return "", err
		}
		_, err = io.ReadFull(body, make([]byte, 1))
		return raw.URL(object.Key), errors.Join(err, body.Close())
	}
	return "", fixBy("correct the source, which must be a folder, or wait for the first logs", "%s holds no object to read", root)
}

func (s *subject) checkWarehouse(ctx context.Context) (_ string, err error) {
	root := s.settings.Warehouse
	url := below(root, scratchName())
	if !store.IsS3(root) {
		// A warehouse that does not exist yet is not created: its parent must take a folder instead.
		for _, err := os.Stat(root); errors.Is(err, fs.ErrNotExist) && root != filepath.Dir(root); _, err = os.Stat(root) {
			root = filepath.Dir(root)
		}
		if url, err = os.MkdirTemp(root, ".daybook_doctor_"); err != nil {
			return "", err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(url)) }()
	}
	probe, err := s.open(url)
	if err != nil {
		return "", err
	}
	err = probeSwaps(ctx, probe)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removeLimit)
	defer cancel()
	if left := empty(ctx, probe); left != nil && err == nil {
		err = fixBy("delete it, and run with the rights of deploy/iam/doctor.json", "%s is left behind: %v", url, left)
	}
	return s.settings.Warehouse + " takes writes, and refuses one whose condition is stale", err
}

// probeSwaps tries what the state files' lock rests on: a store that ignores conditions would let two writers double a day.
func probeSwaps(ctx context.Context, probe store.Store) error {
	const key = "probe"
	first, err := probe.Swap(ctx, key, []byte("first"), "")
	if err != nil {
		return err
	}
	if _, err = probe.Swap(ctx, key, []byte("the second"), first); err != nil {
		return err
	}
	for _, stale := range []string{"", first} {
		_, err := probe.Swap(ctx, key, []byte("must be refused"), stale)
		if err == nil {
			return fixBy("use a store that honours If-Match and If-None-Match on PUT, with no proxy that drops them",
				"%s took a write whose condition was stale, so two runs could both write a day", probe.URL(key))
		}
		if !errors.Is(err, store.ErrChanged) {
			return err
		}
	}
	data, _, err := probe.Get(ctx, key)
	if err == nil && string(data) != "the second" {
		return fmt.Errorf("%s does not read back as it was last written", probe.URL(key))
	}
	return err
}

// empty deletes everything in a store whose root is a scratch name, old versions included.
func empty(ctx context.Context, scratch store.Store) error {
	if bucket, ok := scratch.(*store.S3); ok {
		return bucket.Purge(ctx, "", func(string) bool { return true })
	}
	return store.RemoveAll(ctx, scratch, "")
}
