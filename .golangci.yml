version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    # Imports point down the table in docs/architecture.md: each rule names the layer that it and
    # all below it may not import.
    depguard:
      rules:
        below-commands:
          files: ["**/internal/{load,spark,hive,serve,follow,inspect,scan,detect,derive,dataset,resume,report,visits,aggregate,query,rowstore,sink,database,web,warehouse,format,parse,source,parquet,filter,geo,useragent,storage,spill,batch,account,clock,vector,address,display,usage,suggest}/**", "!$test"]
          deny: [{pkg: logkiln/internal/cli$}]
        below-jobs:
          files: ["**/internal/{scan,detect,derive,dataset,resume,report,visits,aggregate,query,rowstore,sink,database,web,warehouse,format,parse,source,parquet,filter,geo,useragent,storage,spill,batch,account,clock,vector,address,display,usage,suggest}/**", "!$test"]
          deny: [{pkg: logkiln/internal/load$}, {pkg: logkiln/internal/spark$}, {pkg: logkiln/internal/hive$}, {pkg: logkiln/internal/serve$}, {pkg: logkiln/internal/follow$}, {pkg: logkiln/internal/inspect$}]
        below-scanning:
          files: ["**/internal/{report,visits,aggregate,query,rowstore,sink,database,web,warehouse,format,parse,source,parquet,filter,geo,useragent,storage,spill,batch,account,clock,vector,address,display,usage,suggest}/**", "!$test"]
          deny: [{pkg: logkiln/internal/scan$}, {pkg: logkiln/internal/detect$}, {pkg: logkiln/internal/derive$}, {pkg: logkiln/internal/dataset$}, {pkg: logkiln/internal/resume$}]
        below-results:
          files: ["**/internal/{format,parse,source,parquet,filter,geo,useragent,storage,spill,batch,account,clock,vector,address,display,usage,suggest}/**", "!$test"]
          deny: [{pkg: logkiln/internal/report$}, {pkg: logkiln/internal/visits$}, {pkg: logkiln/internal/aggregate$}, {pkg: logkiln/internal/query$}, {pkg: logkiln/internal/rowstore$}, {pkg: logkiln/internal/sink$}, {pkg: logkiln/internal/database$}, {pkg: logkiln/internal/web$}, {pkg: logkiln/internal/warehouse$}]
        below-reading:
          files: ["**/internal/{batch,account,clock,vector,address,display,usage,suggest}/**", "!$test"]
          deny: [{pkg: logkiln/internal/format$}, {pkg: logkiln/internal/parse$}, {pkg: logkiln/internal/source$}, {pkg: logkiln/internal/parquet$}, {pkg: logkiln/internal/filter$}, {pkg: logkiln/internal/geo$}, {pkg: logkiln/internal/useragent$}, {pkg: logkiln/internal/storage$}, {pkg: logkiln/internal/spill$}]
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
