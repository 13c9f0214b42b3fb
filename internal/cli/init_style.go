package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/store"
)

func (f *initFlags) addStyleFlags(flags *pflag.FlagSet) {
	style := &f.dataset.Style
	flags.StringVar(&style.TimeFormat, "time-format", "", "the `format` of their dates, such as %d/%m/%Y, or iso (default: detected)")
	flags.StringVar(&style.TimeZone, "time-zone", "", "the `zone` of times that name none, such as Europe/Berlin or UTC")
	flags.StringVar(&style.Decimal, "decimal", "", "the decimal `mark` of their numbers: , or . (default: detected)")
}

// probeAsking is source.Probe, with what the sample leaves open settled by the user.
func (a *app) probeAsking(ctx context.Context, raw store.Store, wanted format.Spec) (source.Found, error) {
	for {
		found, err := source.Probe(ctx, raw, wanted)
		if err != nil || len(found.Questions) == 0 {
			return found, err
		}
		if !a.canAsk() {
			return source.Found{}, unanswered(found.Questions)
		}
		a.stopLive()
		// One at a time, since an answer can settle the next.
		if wanted.Style, err = a.askAbout(ctx, found.Questions[0], wanted.Style); err != nil {
			return source.Found{}, err
		}
	}
}

// unanswered names the flag for each question.
func unanswered(questions []format.Question) error {
	var doubts []string
	for _, q := range questions {
		var flags []string
		for _, choice := range q.Choices {
			flags = append(flags, fmt.Sprintf("--%s '%s' (%s)", strings.ReplaceAll(q.Setting, "_", "-"), choice.Value, choice.Meaning))
		}
		doubts = append(doubts, q.Doubt+": add "+strings.Join(flags, " or "))
	}
	return fault.New(fault.Usage, "%s", strings.Join(doubts, "\n"))
}

// askAbout has no default answer, which would be a guess. It takes a choice's number or a value.
func (a *app) askAbout(ctx context.Context, q format.Question, style format.Style) (format.Style, error) {
	a.note("Which %s is right? In the sample, %s.", q.Setting, q.Doubt)
	for i, choice := range q.Choices {
		a.note("  %d  %s  (%s)", i+1, choice.Value, choice.Meaning)
	}
	for {
		a.note("Type a number or a value:")
		answer, ok := a.readAnswer(ctx)
		if !ok {
			return style, unanswered([]format.Question{q})
		}
		if n, err := strconv.ParseUint(answer, 10, 8); err == nil && n >= 1 && int(n) <= len(q.Choices) {
			answer = q.Choices[n-1].Value
		}
		answered := style
		answered.Answer(q, answer)
		if err := answered.Check(); err != nil {
			a.note("%v.", err)
		} else if answer != "" {
			return answered, nil
		}
	}
}
