# Copies the version from Cargo.toml to where Maven needs it written out. test_version.py checks the copies.
.PHONY: version
version:
	$(CARGO) update --workspace --offline
	version=$$(sed -n '/^version = /{s/.*"\(.*\)"/\1/p;q;}' Cargo.toml); \
	git ls-files '*pom.xml' 'docs/*.md' | xargs grep -l '<artifactId>idgen' | \
	  xargs sed -i "/<artifactId>idgen[a-z-]*</{n;s|<version>[0-9]*\.[0-9.]*<|<version>$$version<|;}"
