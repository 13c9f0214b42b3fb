package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"
	"github.com/gofrs/flock"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

const (
	keptVersions = 10 // Metadata files, besides the current one.
	lockPoll     = 2 * time.Millisecond
	lockName     = ".commit-lock"
	hintName     = "version-hint.text"
)

var versionName = regexp.MustCompile(`^v([0-9]{1,9})\.metadata\.json$`)

// folderCatalog lays a table out as Iceberg's Hadoop catalog does.
// The table is its highest vN.metadata.json, so creating that file is the commit.
type folderCatalog struct{ layout }

// InFolder returns a table, which need not exist, of a warehouse in a folder.
func InFolder(warehouse store.Store, definition schema.Table) *Table {
	files := layout{warehouse, definition}
	return &Table{catalog: folderCatalog{files}, layout: files}
}

func (f folderCatalog) versionKey(version int) string {
	return f.metadataKey(fmt.Sprintf("v%d.metadata.json", version))
}

// versionOf returns the number in the name of a metadata file, or 0.
func versionOf(url string) (version int) {
	if match := versionName.FindStringSubmatch(path.Base(url)); match != nil {
		version, _ = strconv.Atoi(match[1]) // Nine digits always fit.
	}
	return version
}

// Load implements catalog.
func (f folderCatalog) Load(ctx context.Context) (*Snapshot, error) {
	open := func(url string) (store.Store, error) { return store.NewFolder(url), nil }
	version, _, err := f.latestVersion()
	for err == nil && version > 0 {
		s, loadErr := load(ctx, &locator{open: open, nowAt: f.root()}, f.warehouse.URL(f.versionKey(version)))
		if !errors.Is(loadErr, store.ErrNotFound) {
			return s, loadErr
		}
		// Later commits may have cleared this version away.
		tried := version
		if version, _, err = f.latestVersion(); err == nil && version == tried {
			return nil, fault.New(fault.Failed, "the table in %s has lost part of its metadata: %w", f.root(), loadErr)
		}
	}
	return nil, err
}

// latestVersion returns 0 if there is no table. The hint lags after a crash, so the folder is listed too.
// It never runs ahead, so it exposes a lost version, which would otherwise undo commits in silence.
func (f folderCatalog) latestVersion() (latest, hinted int, err error) {
	hint, err := os.ReadFile(f.warehouse.URL(f.metadataKey(hintName)))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, 0, err
	}
	hinted, _ = strconv.Atoi(strings.TrimSpace(string(hint))) // An unreadable hint is no hint.
	entries, err := os.ReadDir(f.warehouse.URL(f.metadataKey("")))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, 0, err
	}
	for _, entry := range entries {
		latest = max(latest, versionOf(entry.Name()))
	}
	return max(latest, hinted), hinted, nil
}

func (f folderCatalog) create(ctx context.Context) error {
	first, err := f.firstMetadata("file://"+f.root(), iceberg.Properties{
		icetable.MetadataPreviousVersionsMaxKey:      strconv.Itoa(keptVersions),
		icetable.MetadataDeleteAfterCommitEnabledKey: "true",
	})
	if err != nil {
		return err
	}
	folders, err := f.warehouse.Folders(ctx, f.definition.Folder+"/")
	if err != nil {
		return err
	}
	at := slices.IndexFunc(folders, func(name string) bool { return strings.Contains(name, "=") })
	if at >= 0 && !f.isDraft() {
		return fault.New(fault.Usage, "%s holds a plain table (it has the folder %s), so it cannot be transactional: "+
			"set transactional: false, or give the dataset another name", f.root(), folders[at])
	}
	if err := store.MkdirAll(f.warehouse.URL(f.metadataKey(""))); err != nil {
		return err
	}
	unlock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if version, _, err := f.latestVersion(); err != nil || version > 0 {
		return err
	}
	return f.publish(ctx, 1, first)
}

func (f folderCatalog) check(existing *Snapshot) error {
	wanted, err := f.firstMetadata(f.root(), iceberg.Properties{})
	if err != nil {
		return err
	}
	has, wants := columnsOf(existing.metadata), columnsOf(wanted)
	hasKeys, wantsKeys := existing.IdentityColumns(), schema.NamesOf(f.definition.Keys)
	fits := slices.Equal(has, wants) || f.definition.Dataset && table.CheckColumns(f.definition.Name, has, wants) == nil
	if fits && slices.Equal(hasKeys, wantsKeys) {
		return nil
	}
	return fault.New(fault.Usage, "the table in %s has %s, but the dataset needs %s: "+
		"restore the dataset's settings, or give it another name", f.root(), describe(has, hasKeys), describe(wants, wantsKeys))
}

func describe(columns []schema.Column, keys []string) string {
	var spelled []string
	for _, column := range columns {
		spelled = append(spelled, column.Name+" "+string(column.Type))
	}
	return fmt.Sprintf("(%s) partitioned by (%s)", strings.Join(spelled, ", "), strings.Join(keys, ", "))
}

func (f folderCatalog) acquire(ctx context.Context) (*Snapshot, func(), error) {
	missing := fault.New(fault.Failed, "there is no transactional table in %s: run again to create it", f.root())
	unlock, err := f.lock(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, missing
	}
	if err != nil {
		return nil, nil, err
	}
	latest, hinted, err := f.latestVersion()
	if err == nil && hinted < latest { // Its writer died.
		err = f.announce(ctx, latest)
	}
	var base *Snapshot
	if err == nil {
		base, err = f.Load(ctx)
	}
	if base == nil {
		unlock()
		return nil, nil, cmp.Or(err, missing)
	}
	return base, unlock, nil
}

func (f folderCatalog) swap(ctx context.Context, base *Snapshot, next icetable.Metadata) error {
	version := versionOf(base.metadataURL)
	if err := f.publish(ctx, version+1, next); err != nil || version <= keptVersions {
		return err
	}
	return f.warehouse.Delete(ctx, f.versionKey(version-keptVersions))
}

// publish creates a version. It links, because a rename would replace the commit of a writer that ignores the lock.
func (f folderCatalog) publish(ctx context.Context, version int, metadata icetable.Metadata) error {
	draft := f.metadataKey(".draft")
	if err := f.putMetadata(ctx, draft, metadata); err != nil {
		return err
	}
	err := os.Link(f.warehouse.URL(draft), f.warehouse.URL(f.versionKey(version)))
	if errors.Is(err, fs.ErrExist) {
		return fault.New(fault.Contended, "another program committed to %s first: try again", f.root())
	}
	if err != nil {
		return cannotLink(err)
	}
	if err := f.warehouse.Delete(ctx, draft); err != nil {
		return err
	}
	return f.announce(ctx, version)
}

func (f folderCatalog) lock(ctx context.Context) (unlock func(), err error) {
	// NFS grants an exclusive lock only on a file that is open for writing.
	name := f.warehouse.URL(f.metadataKey(lockName))
	lock := flock.New(name, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("lock the table in %s: %w", f.root(), err)
	}
	return func() { _ = lock.Close() }, nil
}

// announce makes a version durable, and only then points other readers at it.
func (f folderCatalog) announce(ctx context.Context, version int) error {
	if err := store.SyncDir(f.warehouse.URL(f.metadataKey(""))); err != nil {
		return err
	}
	return f.warehouse.Put(ctx, f.metadataKey(hintName), []byte(strconv.Itoa(version)))
}
