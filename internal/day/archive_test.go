package day_test

import (
	"testing"

	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

func TestANewColumnIsFilledFromTheArchive(t *testing.T) {
	for _, kind := range []string{"transactional: false", "transactional: true"} {
		t.Run(kind, func(t *testing.T) {
			b := newBed(t, kind, "format: jsonl", "columns: {a: int}")
			b.Put(Key(1), []byte(`{"a":1,"b":10}`+"\n"))
			b.Put(Key(2)+".gz", Gzip([]byte(`{"a":2,"b":20}`+"\n")))
			wantComplete(t, b.Run(), 2, 2)
			wantExpired(t, expireOn(b, 31, workflows.ExpireInput{Archive: true}).Days[0], 2, nil)
			wantRawKeys(b)
			if got := status(b); got.ArchiveBytes == 0 {
				t.Fatalf("the status shows no archive: %+v", got)
			}

			b.Configure(kind, "format: jsonl", "columns: {a: int, b: int}", "batch_size: 1B")
			b.Put(Key(3), []byte(`{"a":3,"b":30}`+"\n"))
			wantComplete(t, replace(b), 1, 3)
			b.RequireSelect("SELECT b FROM "+b.Table(), "10", "20", "30")
			wantComplete(t, audit(b), 0, 3)
		})
	}
}
