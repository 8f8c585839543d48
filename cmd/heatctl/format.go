package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
)

// format is the value of --format.
type format string

const (
	formatTable format = "table"
	formatJSON  format = "json"
)

// addFormatFlag returns where the flag's value will be.
func addFormatFlag(command *cobra.Command) *format {
	chosen := formatTable
	command.Flags().Var(&chosen, "format", "table, or json for a list of objects")
	choices := cobra.FixedCompletions([]cobra.Completion{string(formatTable), string(formatJSON)}, cobra.ShellCompDirectiveNoFileComp)
	_ = command.RegisterFlagCompletionFunc("format", choices) // the flag exists
	return &chosen
}

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "FORMAT" }

func (f *format) Set(text string) error {
	if format(text) != formatTable && format(text) != formatJSON {
		return errors.New("use table or json")
	}
	*f = format(text)
	return nil
}

// printList prints the items as a JSON list, or as a table with a row of cells for each. Neither can drive a terminal.
func printList[T any](to io.Writer, as format, items []T, header []string, row func(T) []string) error {
	if as == formatJSON {
		return printJSON(to, items)
	}
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(header, "\t"))
	for _, item := range items {
		var cells []string
		for _, text := range row(item) {
			cells = append(cells, cell(text))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// cell makes text fit for one line of a terminal. Empty text is a dash, so that every column has a word.
func cell(text string) string {
	words := strings.Fields(terminal.Printable(text))
	if len(words) == 0 {
		return "-"
	}
	return strings.Join(words, " ")
}

func printJSON[T any](to io.Writer, items []T) error {
	if items == nil {
		items = []T{}
	}
	var encoded, safe strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(items); err != nil {
		return err
	}
	// JSON escapes only the controls of ASCII, and a terminal obeys others too.
	for _, r := range encoded.String() {
		if r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := io.WriteString(to, safe.String())
	return err
}
