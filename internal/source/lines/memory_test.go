package lines_test

import (
	"io"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/daybook/daybook/internal/source/lines"
)

// countedLine is an object of one line, which adds what is read of it to a total.
type countedLine struct {
	left  int
	total *atomic.Int64
}

func (c *countedLine) Read(p []byte) (int, error) {
	if c.left == 0 {
		return 0, io.EOF
	}
	p = p[:min(len(p), c.left)]
	for i := range p {
		p[i] = 'x'
	}
	c.left -= len(p)
	c.total.Add(int64(len(p)))
	return len(p), nil
}

// bytesInFlight returns how much some readers of a line each have read by the time that none can go on.
func bytesInFlight(t *testing.T, readers, length int) (held int) {
	synctest.Test(t, func(t *testing.T) {
		var total atomic.Int64
		var group sync.WaitGroup
		counted := make(chan struct{})
		for range readers {
			group.Go(func() {
				reader, err := lines.NewReader(&countedLine{left: length, total: &total}, lines.Encoding{})
				if !assert.NoError(t, err) {
					return
				}
				defer reader.Close()
				reader.SetLimit(4 * lines.MaxBytes)
				line, err := reader.Next()
				assert.NoError(t, err)
				assert.Equal(t, length, len(line))
				<-counted
			})
		}
		synctest.Wait()
		held = int(total.Load())
		close(counted)
		group.Wait()
	})
	return held
}

func TestOnlyOneReaderAtATimeHoldsAVeryLongLine(t *testing.T) {
	const readers, long = 3, lines.MaxBytes + 4<<20
	assert.LessOrEqual(t, bytesInFlight(t, readers, long), long+(readers-1)*lines.MaxBytes)
	assert.Equal(t, readers<<20, bytesInFlight(t, readers, 1<<20), "ordinary lines wait for nobody")
}
