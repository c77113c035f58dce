package detector

// The words of access control, apart from the structure that gives them
// meaning. Names are split on case and punctuation and put in lower case; an
// entry with a hyphen is two words in a row. No entry belongs to one project.
const (
	// Words that are true of someone who may go on, by how surely they concern access.
	certainGrants = `permission permissions perm perms privilege privileges privileged privs authorize authorise
		authorized authorised authorization authorisation authz authenticate authenticated authn
		admin admins administrator administrators superuser superadmin sysadmin staff moderator moderators sudo
		acl rbac csrf xsrf granted permitted accessible entitled ownership owns owned-by
		logged-in loggedin signed-in login-required require-login requires-login require-user require-auth
		requires-auth auth-required has-role has-roles any-role has-authority any-authority has-access check-access
		access-control access-level access-mode has-right has-rights has-scope has-capability allowed-to is-allowed
		is-owner is-member is-mod is-manager check-manager is-author is-creator is-participant member-of user-can visible-to
		visible-for secured roles-allowed forgery authenticity super-user super-admin in-role has-claim require-role require-claim
		require-scope antiforgery elevation constant-time timing-safe compare-digest secure-compare hash-equals fixed-time`
	likelyGrants = `auth authentication role roles access allow allowed allows owner owners owned member members membership
		visible visibility viewable editable deletable readable writable writeable addable manageable policy policies
		manage mod verified confirmed approved trusted rights ability authority capability capabilities
		current-user current-account request-user req-user session-user principal signature password passwd
		secret credential credentials get-session server-session jwt totp otp mfa two-factor captcha nonce scopes whitelist whitelisted allowlist
		creator collaborator sign-in signin login tenant guard security belongs same-origin permit is-public published`
	hintGrants = `user users uid actor caller account token session author enabled active public team org organization
		organisation workspace scope key registration signup sign-up invite valid safe email limit group`

	// Words that are true of someone, or something, that is kept out.
	certainBars = `forbidden unauthorized unauthorised unauthenticated is-guest is-anonymous is-viewer is-banned is-restricted`
	likelyBars  = `guest guests anonymous banned suspended blocked locked hidden private restricted restriction restrictions
		denied deny disallow disallowed readonly read-only revoked deactivated blacklist blacklisted denylist
		blocklist confidential protected viewer impersonating expired`
	hintBars = `disabled deleted archived draft inactive removed closed internal`

	// Words that ask only who someone is.
	signInWords = `login logged signin signed auth authenticate authenticated authentication jwt`
	// What a program, and not a person, can do.
	technicalAbilities = `can-handle can-parse can-retry can-convert can-cast can-undo can-redo can-scroll can-play can-drag
		can-drop can-connect can-be can-decode can-encode can-serialize can-process can-render can-fit can-reuse can-skip
		os-access args-constructor`

	// Verbs of a call that refuses by itself, and of one that only checks data.
	enforcingVerbs = `check checks require requires required req ensure assert verify validate enforce must guard protect restrict
		deny prevent forbid disallow only authorize authorise authenticate`
	// Those that mean nothing by themselves.
	weakEnforcers   = `guard only req`
	validatingVerbs = `validate verify`
	// First words of a call that manages or shows access without deciding it.
	managingVerbs = `set add create remove delete update save log grant revoke give rescind assign new make build render show hide
		display print format parse init register reset clear insert put emit fire notify send sync refresh reload invalidate to
		append push copy use on handle toggle mock generate serialize convert import export migrate setup with`
	fetchingVerbs = `get find fetch load list query read select count`
	askingVerbs   = `can cannot may is has have allow allows allowed check`
	// First words of a call that changes something or hands it out.
	actingVerbs = `save delete destroy remove update create insert upsert send write commit execute exec charge refund transfer
		publish purge drop grant revoke upload move archive`

	// What a refusal says.
	accessDenials = `401 403 forbidden forbid unauthorized unauthorised unauthenticated denied deny not-allowed notallowed
		no-privileges no-permission not-authorized not-authorised not-authenticated not-permitted permission-error
		authorization-error authorization-exception authentication-error authentication-exception authentication-failed
		authentication-required security-exception access-error access-exception not-logged login-required have-permission
		insufficient-permissions insufficient-privileges to-login login-url login-path permission-exception admin-required`
	missingDenials = `404 not-found notfound http404 record-not`
	errorDenials   = `400 402 405 409 410 422 423 429 err error errors errorf exception abort bail fail failure failed panic die halt
		reject redirect bad-request invalid`
	loggers      = `log logger logging console slog`
	loggingWords = `log logger logging console winston slog warn warning debug trace info`

	// Columns that say whose a row is, with or without an id suffix, and those that say who may see it.
	builtInTenants = `tenant org owner user account workspace company customer team project`
	otherTenants   = `organization organisation creator author uid member created-by owned-by current-user`
	visibleColumns = `hidden private public visible visibility banned published draft restricted confidential`
	idWords        = `id ids uuid uuids uid pk guid cid gid oid pid tid`
	lookupVerbs    = `where filter filters find get query select fetch load list count exists exclude search first single lookup
		delete destroy update remove on eq having scope scoped criteria condition conditions cond joins all`
	narrowingVerbs = `where filter filters exclude eq equal equals having criteria condition conditions cond find query opts`
	writingWords   = `create insert new add build save data defaults values set log emit render`
	scopingWords   = `allowed visible viewable accessible permitted authorized readable editable restrict restricted restrictions
		for-user by-user of-user and-user for-owner by-owner owned-by for-tenant by-tenant policy-scope`

	// Calls, keys and fields whose entries run before a handler.
	chainWords = `middleware middlewares before-action before-filter around-action before-request use-guards guards
		pre-handler before-handler on-request depends dependencies decorators method-decorator permission-classes
		authentication-classes route-layer layer wrap can-activate before-enter endpoint-filter add-interceptor`
	routeVerbs = `get post put patch delete del all any head options route group handle handlefunc mount use path url
		combo match resource resources namespace scope nest service ws`

	// What lifts a check, by itself or beside a word of access.
	exemptions = `csrf-exempt allow-any permit-all allow-anonymous login-not skip-authorization skip-auth no-auth
		without-middleware auth-exempt skip-forgery skip-policy unscoped without-global without-tenant
		ignore-query ignore-antiforgery disable-antiforgery ignore-permissions skip-permission skip-permissions bypass-auth`
	liftingWords = `skip exempt exempted exemptions bypass ignore ignored ignoring except exclude excluded without optional
		whitelist allowlist disable unprotected unauthenticated anonymous public open`
	placeWords = `path paths route routes url urls uri uris endpoint endpoints methods actions prefixes`

	// What an option may stop a library from verifying, and the words that join such names.
	proofWords = `signature signatures exp expiration expiry nbf aud audience iss issuer token jwt csrf
		ssl tls cert certs certificate certificates hostname peer unauthorized`
	optionWords = `no insecure reject verification validation`

	// Calls that throw unless their first argument holds.
	assertions = `invariant isTrue checkArgument checkState`
	// Calls that turn a missing value into an error.
	unwrappers = `ok_or ok_or_else map_err orElseThrow`

	// What proves who someone is, and so has to stay secret.
	credentialWords = `secret secrets password passwd pwd passphrase token tokens signature hmac api-key apikey private-key signing-key salt pin otp`
	// The keys by which a result object says that the caller may go on, and the calls that only wrap a result.
	outcomeWords   = `ok success succeeded valid allowed allow authorized authorised authenticated granted permitted`
	resultWrappers = `Ok resolve just of FromResult completedFuture success`
	// Calls that write a refusal and come back, so that the code after them runs.
	responders = `status sendStatus send json end next Error WriteHeader JSON String Abort AbortWithStatus AbortWithStatusJSON AbortWithError
		sendError setStatus render head redirect_to redirect respond Forbid Unauthorized Fail add append push reject`
	// Types of error that take in a refusal, whatever it is called.
	generalErrors = `Exception BaseException Throwable StandardError RuntimeException Error HTTPException HttpException ResponseStatusException`
	// First words of a call that only tidies up or measures.
	tidyingVerbs = `close unlock lock rollback dispose release sleep observe inc increment track measure print println printf`
	// Words in the name of a class that runs in front of handlers, and of one that others inherit from.
	interceptorWords = `middleware interceptor filter guard`
	baseClassWords   = `base abstract mixin application`

	// Words that say of a list of places that anyone may go there, and last words of the names of classes that decide access.
	openWords     = `public unprotected unauthenticated anonymous exempt`
	policyClasses = `policy voter guard ability permission`
	// Calls that ask whether a collection has an entry, or whether any or all of its entries pass a test.
	membershipTests = `includes include? contains in_array has`
	quantifiers     = `some every any all any? all? anyMatch allMatch noneMatch Any All`
	// Calls that ask whether a value is missing, is there, or equals another.
	absenceTests  = `nil? blank? empty? none? is_none is_err empty is_null isNull isNil`
	presenceTests = `present? is_some is_ok isset isPresent nonNull Boolean bool`
	equalityTests = `equals Equals Equal eq eql? equalsIgnoreCase`
	// Calls that ask for the class of a value, which is their last argument.
	typeTests = `is_a? kind_of? instance_of? isinstance`
	// Methods of a column that compare it.
	columnTests = `eq eq_any in_ is_ in equalTo isEqualTo`
	// The last two words in the name of a part of a query that limits access.
	queryLimits = `visibility access tenant acl`
	queryParts  = `query filter condition conditions`
	// What a hand-written router chooses its branch by.
	dispatchFields = `path pathname url route method action command cmd type kind`
	// Calls that hold routes.
	groupCalls = `group namespace scope nest mapgroup`
	// Calls that end a request or the program.
	haltingCalls = `panic bail abort exit die halt`
	// Methods that turn a failed result into an ordinary value.
	discarders  = `ok is_ok is_err unwrap_or unwrap_or_default`
	httpMethods = `get post put patch delete`
	// Columns that say whether a membership counts.
	standingColumns = `status state accepted active enabled approved level type`

	// Lists of the fields that a request may not set.
	sealedLists = `dump-only only-fields readonly-fields guarded attr-readonly attr-protected`

	// Methods that a framework calls to decide access, so that nothing in the code names them.
	hookNames = `dispatch get_queryset get_object has_permission has_object_permission check_permissions test_func
		get_permissions authorize canActivate preHandle before_request middleware __construct from_request`
	// Beginnings of the names of methods that a serializer or a form calls for one of its fields.
	hookPrefixes = `validate_ clean_`
)

// roleRanks orders rights from the least to the most. Words in one string are equal.
var roleRanks = []string{
	`any anonymous guest guests optional ignore ign public everyone`,
	`user users authenticate authenticated login logged signin auth`,
	`read reader readonly readable view viewer viewable visible show list member members accessible access`,
	`write writer writable edit editor editable change update create add contributor`,
	`delete destroy publish manage manager maintainer moderator mod staff`,
	`admin admins administrator owner elevation elevated`,
	`superuser superadmin sysadmin root super`,
}

// The words by which data is followed.
const (
	// What holds the signed-in caller, and the plain names for that caller.
	sessionWords = `session principal claims jwt auth identity current-user req-user request-user ctx-user context-user state-user locals-user
		g-user logged-user login-user logged-in current-account current-tenant current-org req-uid clerk`
	callerNames   = `user User actor viewer me caller`
	identityWords = `sub subject email username name`
	// What holds the request, its parts, and the names that say by themselves that the client sent a value.
	requestHolders = `req request ctx context c r event call http`
	requestParts   = `body params param parameter parameters query args form json data input post headers header cookies cookie path url values`
	requestRoots   = `body params payload input dto form search`
	requestGlobals = `_GET _POST _REQUEST _COOKIE`
	requestMarkers = `RequestParam PathVariable RequestBody RequestHeader QueryParam PathParam FormParam HeaderParam
		FromQuery FromRoute FromBody FromForm FromHeader Body Param Query Path Form Header Headers`
	// Calls that hand on their operand in another type, in lower case.
	conversions = `int str string number parseint parse atoi valueof tostring to_string to_owned into to_i to_s tolong toint uuid objectid trim unwrap`

	// Arguments that limit what a call may give.
	restrictionWords = `restriction restrictions permissions visibility acl allowed authorized permitted accessible visible tenant`
	// Fields that are not for everyone, besides credentials; the verbs and markers that leave a field out.
	personalFields = `ssn password-hash password-digest recovery-codes`
	hidingVerbs    = `omit except exclude excluded without hidden pop redact strip`
	hidingMarkers  = `JsonIgnore Exclude XmlTransient IgnoreDataMember HideField`
)

// The words of settings.
const (
	// Lists of the paths that a check runs on, by their names or by a word in them, and lists of those that it leaves out.
	coveringLists  = `matcher addPathPatterns addUrlPatterns securityMatcher forRoutes`
	shieldedWords  = `protected private secured secure guarded restricted authenticated admin`
	excludingLists = `excludePathPatterns exclude unless`
	// What paths of static files are called.
	assetWords = `next static assets favicon robots sitemap manifest images image fonts css js png jpg jpeg svg gif webp ico woff`

	originWords    = `origin origins`
	anyOriginCalls = `AllowAnyOrigin anyHost allow_any_origin`
	wildcards      = `* .* ^.*$ .+ https?://.*`

	// Names of a database's client, and what marks one as passing over row-level security.
	clientWords     = `client supabase db database anon-key publishable-key role-key`
	privilegedWords = `service-role supabase-admin admin-supabase admin-client admin-db db-admin service-client bypass-rls`

	// Settings that sign or verify what a caller presents, what they are read from, and the calls that give one a default.
	signingSecrets = `jwt-secret jwt-key secret-key signing-key signing-secret session-secret cookie-secret auth-secret nextauth-secret token-secret
		webhook-secret hook-secret app-secret hmac-secret hmac-key encryption-key key-base access-secret refresh-secret`
	configWords     = `env environ getenv environment config configuration settings value property`
	defaultingCalls = `unwrap_or unwrap_or_else orElse getOrElse`
)
