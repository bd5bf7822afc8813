"""What several test files share: small studies, made-up files and plain oracles."""
