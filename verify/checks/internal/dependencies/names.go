package dependencies

// What each runtime, or a host such as an editor, provides without a manifest.
const (
	// pythonStandard lists Python's standard library, with the modules that recent versions dropped.
	pythonStandard = `abc aifc annotationlib argparse array ast asynchat asyncio asyncore atexit audioop base64 bdb binascii bisect builtins bz2 cProfile
		calendar cgi cgitb chunk cmath cmd code codecs codeop collections colorsys compileall compression concurrent configparser contextlib contextvars
		copy copyreg crypt csv ctypes curses dataclasses datetime dbm decimal difflib dis distutils doctest email encodings ensurepip enum errno
		faulthandler fcntl filecmp fileinput fnmatch fractions ftplib functools gc getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html
		http imaplib imghdr imp importlib inspect io ipaddress itertools json keyword lib2to3 linecache locale logging lzma mailbox marshal math mimetypes
		mmap modulefinder msvcrt multiprocessing netrc nntplib nt ntpath numbers opcode operator optparse os pathlib pdb pickle pickletools pipes pkgutil
		platform plistlib poplib posix posixpath pprint profile profiling pstats pty pwd py_compile pyclbr pydoc pyexpat queue quopri random re readline
		reprlib resource rlcompleter runpy sched secrets select selectors shelve shlex shutil signal site smtpd smtplib socket socketserver sqlite3
		sre_constants sre_parse ssl stat statistics string stringprep struct subprocess symtable sys sysconfig syslog tarfile telnetlib tempfile termios
		textwrap threading time timeit tkinter token tokenize tomllib trace traceback tracemalloc tty turtle types typing unicodedata unittest urllib uuid
		venv warnings wave weakref webbrowser winreg winsound wsgiref xml xmlrpc zipapp zipfile zipimport zlib zoneinfo
		ConfigParser StringIO cPickle cStringIO urllib2 urlparse pip pkg_resources setuptools`
	nodeModules = `assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain events fs http http2
		https inspector module net os path perf_hooks process punycode querystring readline repl stream string_decoder timers tls trace_events tty url util
		v8 vm wasi worker_threads zlib bun vscode k6 meteor server-only client-only @docusaurus @theme @theme-original @site @generated @ember`
	rubyStandard = `abbrev base64 benchmark bigdecimal bundler cgi coverage csv date delegate did_you_mean digest drb English erb etc fcntl fiber fiddle
		fileutils find forwardable getoptlong io ipaddr irb json logger matrix minitest mkmf monitor mutex_m net objspace observer open-uri open3 openssl
		optparse ostruct pathname pp prettyprint prime prism pstore psych pty racc rake random rbconfig rdoc readline reline resolv rexml ripper rss
		rubygems securerandom set shellwords singleton socket stringio strscan syslog tempfile thread time timeout tmpdir tsort uri weakref yaml zlib`
)

const (
	// distributions pairs a Python module with its package, where neither name holds the other.
	distributions = `yaml=pyyaml PIL=pillow bs4=beautifulsoup4 sklearn=scikit-learn skimage=scikit-image cv2=opencv-python jwt=pyjwt
		dateutil=python-dateutil dotenv=python-dotenv attr=attrs fitz=pymupdf MySQLdb=mysqlclient rest_framework=djangorestframework
		django_filters=django-filter corsheaders=django-cors-headers win32api=pywin32 win32con=pywin32 win32com=pywin32 pythoncom=pywin32
		mpl_toolkits=matplotlib bson=pymongo gridfs=pymongo google=protobuf gi=pygobject Bio=biopython`
	// pythonCompanions are the modules that a framework is documented to bring.
	pythonCompanions = "flask: werkzeug jinja2 click markupsafe itsdangerous blinker; fastapi: starlette pydantic anyio typing_extensions; " +
		"django: asgiref sqlparse; boto3: botocore; requests: urllib3 certifi idna; pandas: numpy dateutil pytz; scipy: numpy; matplotlib: numpy PIL; " +
		"scikit-learn: numpy scipy joblib; pydantic: pydantic_core typing_extensions annotated_types; httpx: httpcore anyio certifi; celery: kombu; " +
		"sqlmodel: sqlalchemy pydantic; flask-sqlalchemy: sqlalchemy; flask-migrate: alembic; alembic: sqlalchemy; typer: click rich; " +
		"openai: httpx pydantic; anthropic: httpx pydantic; aiohttp: yarl multidict; motor: pymongo bson; transformers: huggingface_hub tokenizers; " +
		"langchain: langchain_core; jinja2: markupsafe; flask-wtf: wtforms; seaborn: matplotlib pandas numpy; streamlit: pandas numpy altair"
)

// The packages that very many projects use.
const (
	commonNPM = `@angular/core @babel/core @nestjs/common @nestjs/core @playwright/test @prisma/client @reduxjs/toolkit @supabase/supabase-js
		@tanstack/react-query @testing-library/react @types/node @types/react angular async autoprefixer axios bcrypt bcryptjs bluebird body-parser
		bootstrap chalk cheerio chokidar classnames color colord colors commander compression concurrently cookie cookies cookie-parser core-js cross-env
		cross-spawn crypto-js cypress date-fns dayjs debug discord.js dotenv dotenvx electron esbuild eslint tslint ethers execa express fastify firebase
		fs-extra graphql handlebars helmet husky inquirer enquirer ioredis iovalkey jquery js-yaml jsdom jsdoc jsonwebtoken lodash mocha moment mongodb
		mongoose morgan multer mysql mssql nanoid node-fetch nodemailer nodemon openai passport playwright postcss preact prettier prisma prismjs puppeteer
		react react-dom react-redux react-router react-router-dom redis redux request rimraf rollup semver sequelize sharp socket.io sqlite stripe
		styled-components supertest svelte tailwindcss ts-node typeorm typescript underscore validator vitest webpack rspack winston yargs zustand`
	commonPyPI = `aiohttp alembic anthropic asyncpg attrs cattrs beautifulsoup4 black boto3 botocore celery certifi click colorama coverage cryptography
		django djangorestframework fastapi flake8 flask flasgger gunicorn httpx httpie jinja2 jsonschema keras langchain matplotlib numpy openai
		opencv-python openpyxl packaging pandas paramiko pillow playwright protobuf psutil psycopg psycopg2 psycopg2-binary pycryptodome pycryptodomex
		pydantic pygame pyjwt pymongo pymysql pymssql pyopenssl pytest python-dateutil python-dotenv pyyaml pyaml redis requests grequests
		scikit-learn scipy scapy scrapy seaborn selenium setuptools simplejson sqlalchemy starlette stripe tensorflow torch tornado transformers
		typing-extensions urllib3 uvicorn virtualenv websockets werkzeug`
	commonCrates = `actix-web anyhow async-trait base64 bitflags bytes chrono crossbeam diesel env-logger futures hyper itertools lazy-static once-cell
		parking-lot proc-macro2 quote rayon regex reqwest rust-decimal rustls rustix serde serde-json serde-yaml thiserror tokio tower tracing`
	commonGems = `activerecord activesupport bcrypt bootsnap bundler capybara devise dotenv factory_bot faker faraday httparty kaminari nokogiri
		omniauth pundit rails redis rest-client rspec rspec-rails rubocop sidekiq sinatra`
	commonGo = `github.com/boltdb/bolt github.com/gin-gonic/gin github.com/go-chi/chi github.com/go-sql-driver/mysql github.com/golang-jwt/jwt
		github.com/google/go-cmp github.com/google/uuid github.com/gorilla/mux github.com/gorilla/websocket github.com/jackc/pgx github.com/joho/godotenv
		github.com/labstack/echo github.com/lib/pq github.com/pkg/errors github.com/redis/go-redis github.com/rs/zerolog github.com/shopspring/decimal
		github.com/sirupsen/logrus github.com/spf13/cobra github.com/spf13/viper github.com/stretchr/testify`
	commonMaven = `ch.qos.logback:logback-classic com.fasterxml.jackson.core:jackson-databind com.google.code.gson:gson com.google.guava:guava
		com.squareup.okhttp3:okhttp commons-io:commons-io org.apache.commons:commons-lang3 org.junit.jupiter:junit-jupiter org.mockito:mockito-core
		org.postgresql:postgresql org.projectlombok:lombok org.slf4j:slf4j-api`
	commonPackagist = `doctrine/orm guzzlehttp/guzzle laravel/framework monolog/monolog nesbot/carbon phpmailer/phpmailer phpunit/phpunit ramsey/uuid
		symfony/console symfony/process twig/twig vlucas/phpdotenv`
	commonNuGet = `automapper dapper fluentassertions fluentvalidation mediatr newtonsoft.json npgsql nunit polly restsharp serilog xunit tunit bunit`
)
