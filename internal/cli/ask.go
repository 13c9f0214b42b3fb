package cli

import (
	"bufio"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/daybook/daybook/internal/fault"
)

func (a *app) canAsk() bool {
	file, ok := a.stdin.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// agrees asks a question. Only a whole line that says y or yes is consent.
func (a *app) agrees(ctx context.Context, question string) bool {
	a.note("%s Type yes or no:", question)
	answer, ok := a.readAnswer(ctx)
	return ok && slices.Contains([]string{"y", "yes"}, strings.ToLower(answer))
}

// readAnswer is not ok unless a whole line comes.
func (a *app) readAnswer(ctx context.Context) (answer string, ok bool) {
	answers := make(chan string, 1)
	go func() {
		defer close(answers)
		if line, err := bufio.NewReader(a.stdin).ReadString('\n'); err == nil {
			answers <- strings.TrimSpace(line)
		}
	}()
	select {
	case answer, ok = <-answers:
	case <-ctx.Done():
	}
	return answer, ok
}

// consent has the flags of a command that shows a plan and asks.
type consent struct{ yes, dryRun bool }

func (c *consent) addFlags(command *cobra.Command) {
	command.Flags().BoolVarP(&c.yes, "yes", "y", false, "carry out the plan without asking")
	command.Flags().BoolVar(&c.dryRun, "dry-run", false, "show the plan and stop")
}

func (c consent) asks() bool { return !c.yes && !c.dryRun }

func (a *app) checkCanAsk(c consent) error {
	if c.asks() && !a.canAsk() {
		return fault.New(fault.Usage, "there is no terminal to ask on: see the plan with --dry-run, and carry it out with --yes")
	}
	return nil
}

// planPrinter returns where the lines of a plan go. Whoever is asked must see them.
func (a *app) planPrinter(c consent, asJSON bool) func(string, ...any) {
	if asJSON || c.asks() && a.out.terminal == nil {
		return a.note
	}
	return a.say
}
