package archive

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/state/versioned"
	"github.com/daybook/daybook/internal/store"
)

// The most that a file takes. A single larger object is a file of its own.
const (
	fileBytes   = 1 << 30
	fileObjects = 200_000
)

// Objects up to smallBytes are fetched ahead, several at once, since most of their time is waiting.
const (
	smallBytes    = 1 << 20
	objectsAtOnce = 32
)

// Pack makes sure that the archive has each of the objects as it was listed, in a file that has been read back.
// New files get the storage class, if it is not "". It returns why it left out those that have changed or gone, by key.
//
// It can be killed, repeated or raced at any point. A file is written as a draft, read back, and published after
// the draft of its index. So only drafts are ever removed, and a published file always has an index somewhere.
func (d *Day) Pack(ctx context.Context, from store.Expirer, objects []store.Object, class string) (map[string]error, error) {
	if err := d.adopt(ctx); err != nil {
		return nil, err
	}
	var lacking []store.Object
	for _, o := range objects {
		held, err := d.holds(ctx, o)
		if err != nil {
			return nil, err
		}
		if !held {
			lacking = append(lacking, o)
		}
	}
	p := &packer{Day: d, from: from, class: class, leftOut: map[string]error{}}
	for len(lacking) > 0 {
		n := fitting(lacking)
		if err := p.pack(ctx, lacking[:n]); err != nil {
			return nil, err
		}
		lacking = lacking[n:]
	}
	return p.leftOut, d.removeDrafts(ctx)
}

// holds reads the object's file again, unless it is cold. A cold one was read back before it was published.
func (d *Day) holds(ctx context.Context, o store.Object) (bool, error) {
	for m := d.Find(o); m != nil && !m.File.Damaged(); m = d.Find(o) {
		if m.File.checked || m.File.Cold() {
			return true, nil
		}
		if err := d.Check(ctx, m.File); err != nil {
			return false, err
		}
	}
	return false, nil
}

func fitting(objects []store.Object) int {
	var size int64
	for n, o := range objects {
		if size += o.Size; n > 0 && (size > fileBytes || n == fileObjects) {
			return n
		}
	}
	return len(objects)
}

// adopt finishes the files that a process had published when it died.
func (d *Day) adopt(ctx context.Context) error {
	for _, key := range d.unindexed {
		if err := d.publishIndex(ctx, key); err != nil {
			return err
		}
		for listed, err := range d.store.List(ctx, key+fileSuffix, nil) {
			if err != nil {
				return err
			}
			f, err := d.load(ctx, key, listed)
			if err != nil {
				return err
			}
			d.add(f)
		}
	}
	d.unindexed = nil
	return nil
}

// add takes in a file that has just been published, in place of any damaged one of that name.
func (d *Day) add(f *File) {
	d.Files = append(slices.DeleteFunc(d.Files, func(other *File) bool { return other.key == f.key }), f)
	d.enter(f)
}

func (d *Day) publishIndex(ctx context.Context, key string) error {
	spend(ctx, d.store, cost.Gets(1).Plus(cost.Puts(1)))
	return unlessRemoved(d.store.Move(ctx, d.draftOf(key)+indexSuffix, key+indexSuffix))
}

// unlessRemoved has a packer start again if a rival has finished first, and removed its drafts.
func unlessRemoved(err error) error {
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, os.ErrNotExist) {
		return fault.New(fault.Contended, "another expiry is archiving the same day: %v", err)
	}
	return err
}

// removeDrafts also removes what dead processes have left half written, which no listing shows.
func (d *Day) removeDrafts(ctx context.Context) error {
	if bucket, inS3 := d.store.(*store.S3); inS3 {
		return bucket.Purge(ctx, d.folder+draftFolder, func(string) bool { return false })
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return os.RemoveAll(d.store.URL(d.folder + draftFolder))
}

type packer struct {
	*Day
	from    store.Expirer
	class   string
	leftOut map[string]error
}

var errNoMembers = errors.New("every object was left out")

// pack makes one file.
func (p *packer) pack(ctx context.Context, objects []store.Object) error {
	f := &File{key: p.folder + draftFolder + rand.Text()}
	draft := f.key + fileSuffix
	var name string
	err := p.store.Upload(ctx, draft, func(to io.Writer) (err error) {
		name, f.Members, err = p.write(ctx, to, objects)
		return err
	})
	if errors.Is(err, errNoMembers) {
		return nil
	}
	if err != nil {
		return unlessRemoved(err)
	}
	f.listed = store.Object{Key: draft, Size: f.size()}
	spend(ctx, p.store, cost.Puts(store.UploadRequests(f.size())))
	if err := p.publish(ctx, f, p.folder+name); err != nil {
		_ = p.store.Delete(ctx, draft) // If it stays, the next attempt that succeeds removes it.
		return err
	}
	for _, m := range f.Members {
		m.File = f
	}
	p.add(f)
	return nil
}

// publish reads a draft back and gives it its key. The class comes only with that copy, since a cold one cannot be read.
func (p *packer) publish(ctx context.Context, f *File, key string) (err error) {
	if err := p.compare(ctx, f); err != nil && fault.Classify(err) == fault.Mismatch {
		return fault.New(fault.Failed, "%s did not read back as it was written, so nothing was expired: "+
			"check the warehouse's storage, and run again", p.URL(f))
	} else if err != nil {
		return err
	}
	spend(ctx, p.store, cost.Gets(1).Plus(cost.Puts(2)))
	if err := versioned.PutRecords(ctx, p.store, p.draftOf(key)+indexSuffix, slices.Values(f.Members)); err != nil {
		return unlessRemoved(err)
	}
	if bucket, inS3 := p.store.(*store.S3); inS3 {
		err = bucket.CopyAs(ctx, f.listed.Key, key+fileSuffix, p.class)
	} else {
		err = p.store.Move(ctx, f.listed.Key, key+fileSuffix)
	}
	if err != nil {
		return unlessRemoved(err)
	}
	f.key, f.listed.Key, f.checked = key, key+fileSuffix, true
	return p.publishIndex(ctx, key)
}

func (p *packer) write(ctx context.Context, to io.Writer, objects []store.Object) (name string, _ []*Member, _ error) {
	w, err := newWriter(to)
	if err != nil {
		return "", nil, err
	}
	for round := range slices.Chunk(objects, objectsAtOnce) {
		for i, open := range p.fetch(ctx, round) {
			if err := p.copy(w, round[i], open); err != nil {
				return "", nil, err
			}
		}
	}
	if len(w.members) == 0 {
		return "", nil, errNoMembers
	}
	name, err = w.finish()
	return name, w.members, err
}

type opener func() (io.ReadCloser, error)

// fetch reads the small objects, and returns the way to open each of the objects.
func (p *packer) fetch(ctx context.Context, objects []store.Object) []opener {
	spend(ctx, p.from, cost.Gets(len(objects)))
	openers := make([]opener, len(objects))
	var group errgroup.Group
	for i, o := range objects {
		openers[i] = func() (io.ReadCloser, error) { return p.from.OpenListed(ctx, o) }
		if o.Size > smallBytes {
			continue
		}
		group.Go(func() error {
			var content []byte
			body, err := openers[i]()
			if err == nil {
				content, err = io.ReadAll(body)
				err = errors.Join(err, body.Close())
			}
			openers[i] = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), err }
			return nil
		})
	}
	_ = group.Wait() // Each error is its opener's.
	return openers
}

func (p *packer) copy(w *writer, o store.Object, open opener) error {
	body, err := open()
	if errors.Is(err, store.ErrChanged) || errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrCold) {
		p.leftOut[o.Key] = err
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	if err = w.add(o, body); errors.Is(err, store.ErrChanged) {
		return fault.New(fault.Contended, "%s changed while it was being archived", p.from.URL(o.Key))
	}
	return err
}
