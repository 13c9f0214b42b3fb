package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source/format"
)

// addCompletions teaches cobra's completion command the values of arguments and flags.
func (a *app) addCompletions(command *cobra.Command) {
	flags := map[string]cobra.CompletionFunc{}
	switch command.Name() {
	case "init":
		flags["format"], flags["engine"] = oneOf(format.Names()...), oneOf("local", "athena")
	case "sql", "query":
		flags["output"] = oneOf("table", "csv", "json")
	}
	if command.Flags().Lookup("dataset") != nil {
		flags["dataset"] = a.completeDataset
	}
	for name, complete := range flags {
		if err := command.RegisterFlagCompletionFunc(name, complete); err != nil {
			panic(err) // The flag was renamed.
		}
	}

	command.ValidArgsFunction = cobra.NoFileCompletions
	if usage := strings.Fields(command.Use); len(usage) > 1 {
		if operand := strings.Trim(usage[1], "[]"); operand == "DATASET" || operand == "TABLE" {
			command.ValidArgsFunction = a.completeOperand
		}
	}
	if command.Name() == "query" {
		command.ValidArgsFunction = a.completeQuery
	}
	for _, child := range command.Commands() {
		a.addCompletions(child)
	}
}

// requireShell makes `completion` fail without a known shell. Cobra would print help, which the caller then sources.
func requireShell(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.RunE = func(*cobra.Command, []string) error {
			return fault.New(fault.Usage, "name a shell: bash, zsh, fish or powershell")
		}
	}
}

func oneOf(values ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
}

func (a *app) completeOperand(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeDataset(command, args, typed)
}

// completeDataset reads only the config, and offers nothing if that is missing or wrong.
func (a *app) completeDataset(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	if p, err := a.openProject(); err == nil {
		names = p.Config.Names()
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
