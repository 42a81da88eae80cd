//! `openssl`.

use Role::*;

use crate::programs::Common::Outputs;
use crate::programs::framework::common::subcommands::{Form, dispatch};
use crate::programs::framework::common::surroundings::refuse_settings;
use crate::programs::{Call, Options, Outcome, Program, meanings, roles};
use crate::value::Arg;

pub(super) const OPENSSL: Program = Program {
    names: &["openssl"],
    about: "`-out` and `-keyout` of the usual digest, key and certificate commands",
    options: None,
    run: |call| {
        refuse_settings(call, &["OPENSSL_CONF", "OPENSSL_MODULES", "RANDFILE", "SSLKEYLOGFILE"]);
        dispatch(call, call.args, FORMS)
    },
};

const FORMS: &[(&str, Form)] = &[
    ("version", Form::Reads),
    (
        "rand, dgst, md5, sha1, sha256, sha384, sha512, base64, enc, passwd, x509, req, verify,
         genrsa, genpkey, rsa, ec, ecparam, pkey, s_client",
        Form::Run(save_results),
    ),
];

roles! {
    enum Role { NewKey, NeedsKey, HasKey, KeyFile }
}

/// No option of one letter takes a value, so that an unknown word is never read as one.
const OPTIONS: Options<Role> = Options::anywhere(
    "-in=, -inform=, -outform=, -hex, -base64, -binary, -r, -a, -A, -d, -e, -1, -5, -6, -apr1,
     -md5, -sha1, -sha256, -sha384, -sha512, -hmac=, -sign=, -signature=, -pbkdf2, -iter=,
     -aes256, -aes-128-cbc, -aes-256-cbc, -pass=, -passin=, -passout=, -noout, -text, -dates,
     -enddate, -startdate, -subject, -issuer, -serial, -fingerprint, -modulus, -pubkey, -pubin,
     -pubout, -check, -checkend=, -ext=, -req, -nodes, -noenc, -signkey=, -days=, -subj=,
     -addext=, -algorithm=, -pkeyopt=, -name=, -genkey, -CAfile=, -connect=, -servername=,
     -showcerts, -starttls=, -brief, -quiet, -tls1_2, -tls1_3",
)
.with(meanings! {
    "-out=" => Outputs,
    "-keyout=" => Outputs | KeyFile,
    "-new, -x509" => NeedsKey,
    "-newkey=" => NewKey,
    "-key=" => HasKey,
});

fn save_results(call: &mut Call, args: &[Arg]) -> Outcome {
    let parsed = OPTIONS.parse_args(call, args)?;
    call.stdin();
    // `req` saves a key that it makes under the name in its stock settings.
    let is_request = call.args.first().is_some_and(|first| first.is("req"));
    let makes_key = parsed.has(NewKey) || parsed.has(NeedsKey) && !parsed.has(HasKey);
    if is_request && makes_key && !parsed.has(KeyFile) {
        call.write(&"privkey.pem".into());
    }
    Ok(())
}
