package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/store/bundle"
	"github.com/casebook/casebook/internal/store/inputs"
)

// signersFlag returns a function that reads the file that --signers names.
func signersFlag(command *cobra.Command) func() (bundle.Signers, error) {
	path := command.Flags().String("signers", "", "require a signature by one of the public keys in this `file`")
	return func() (signers bundle.Signers, _ error) {
		if !command.Flags().Changed("signers") { // an empty value must not turn the check off
			return nil, nil
		}
		f, err := os.Open(*path)
		if err == nil {
			defer f.Close()
			signers, err = bundle.ReadSigners(f)
		}
		if err != nil {
			return nil, fmt.Errorf("--signers %s: %w", *path, inputs.Cause(err))
		}
		return signers, nil
	}
}

// signedBy names a signer by the receiver's own name for it, if there is one.
func signedBy(signer string, signers bundle.Signers) string {
	switch name := signers[signer]; {
	case signer == "":
		return "unsigned"
	case name != "":
		return fmt.Sprintf("signed by %s (%s)", name, signer)
	}
	return "signed by " + signer
}
