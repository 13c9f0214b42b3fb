//go:build rig

package chaos

import (
	"flag"
	"fmt"
	"regexp"
	"sync"
	"testing"
	"time"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first plan's seed")
	runs      = flag.Uint64("runs", 0, "how many plans to run")
	only      = flag.String("only", "", "leave out the plans or guards whose description does not match this regular expression")
)

func TestPlans(t *testing.T) {
	if *runs == 0 {
		t.Skip("`make chaos` runs this")
	}
	shared := startServer(t)
	sum := &summary{began: time.Now(), plansWith: map[counter]int{}}
	t.Cleanup(sum.print)
	var plans []plan
	for i := range *runs {
		if p := newPlan(*firstSeed + i); regexp.MustCompile(*only).MatchString(p.String()) {
			plans = append(plans, p)
		}
	}
	// Unlike t.Parallel, this starts the plans in the order of their seeds.
	inParallel(len(plans), func(i int) {
		p := plans[i]
		t.Run(fmt.Sprint("seed ", p.seed), func(t *testing.T) {
			began := time.Now()
			t.Cleanup(func() { sum.announce(p, t.Failed(), time.Since(began)) })
			o := try(t, p, shared, program("daybook-worker"))
			sum.add(p, o)
			requireExact(t, o)
		})
	})
}

// inParallel does n jobs, as many at a time as -parallel says.
func inParallel(n int, job func(i int)) {
	slots := make(chan struct{}, flag.Lookup("test.parallel").Value.(flag.Getter).Get().(int))
	var jobs sync.WaitGroup
	for i := range n {
		slots <- struct{}{}
		jobs.Go(func() {
			defer func() { <-slots }()
			job(i)
		})
	}
	jobs.Wait()
}

func requireExact(t *testing.T, o outcome) {
	t.Helper()
	if !o.exact() {
		t.Errorf("of %d rows, %d are lost, %d doubled and %d were seen twice; %d pairs of writes overlapped",
			o.rows, o.lost, o.doubled, o.glimpsed, o.overlaps)
	}
	for _, complaint := range o.complaints {
		t.Error(complaint)
	}
	if o.report.State != "complete" || o.report.TargetRows != o.rows {
		t.Errorf("daybook reported %+v, for %d rows", o.report, o.rows)
	}
	if len(o.left) > 0 {
		t.Errorf("after one more run, these are still left: %q", o.left)
	}
	if len(o.unfired) > 0 {
		t.Errorf("these never fired: %q", o.unfired)
	}
}
