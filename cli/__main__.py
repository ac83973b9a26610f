from rehue.cli.main import main

raise SystemExit(main())
