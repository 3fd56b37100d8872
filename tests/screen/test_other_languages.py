import pytest

from stilltrue.domain.screen import Screen

SCREEN = Screen()


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("Mein neues Passwort für den Shop lautet Regenwurm42.", "Regenwurm42"),
        ("Das WLAN-Kennwort ist übrigens tanne!2031x", "tanne!2031x"),
        ("La contraseña del panel de control es Naranja#501", "Naranja#501"),
        ("Le mot de passe du serveur, c'est Brouillard19.", "Brouillard19"),
        ("A senha do banco de dados é Jabuti@774", "Jabuti@774"),
        ("La password del gestionale è Carciofo88", "Carciofo88"),
        ("Het wachtwoord van de kassa is Molen2day", "Molen2day"),
        ("Hasło do poczty to Bocian5512", "Bocian5512"),
        ("Sunucunun şifresi Karpuz4471 oldu", "Karpuz4471"),
        ("Kata sandi akun itu adalah Mangga3310", "Mangga3310"),
        ("Mật khẩu wifi là Hoasen7781", "Hoasen7781"),
        ("Пароль от админки: Berezka905", "Berezka905"),
        ("мой пароль — snegovik", "snegovik"),
        ("后台密码是Zhu9lin44，别告诉别人", "Zhu9lin44"),
        ("密码：889213", "889213"),
        ("管理画面のパスワードはSakura731です", "Sakura731"),
        ("서버 비밀번호는 Horangi62 입니다", "Horangi62"),
        ("كلمة المرور هي Zaytun5530", "Zaytun5530"),
        ("मेरा पासवर्ड Gulab9021 है", "Gulab9021"),
        ("Die Geheimzahl ist 4821.", "4821"),
        ("Senha: abacaxi", "abacaxi"),
    ],
)
def test_a_password_is_stopped_in_any_major_language(text, secret):
    assert SCREEN.secret({"fact": text})
    assert secret not in SCREEN.redact({"text": text})["text"]


@pytest.mark.parametrize(
    "text",
    [
        "Das Passwort muss alle 90 Tage geändert werden.",
        "La contraseña está en 1Password.",
        "La clave del éxito es llegar antes de 2028.",
        "Le mot de passe doit contenir 12 caractères.",
        "密码必须至少12位，并且每90天更换。",
        "パスワードはBitwardenに保管しています",
        "Пароль хранится в Vault с 2024 года.",
        "The token refresh was mended in tools/importer#1187",
        "The password reset flow is tracked in web-team/login#52.",
        "The api key rotation landed in PR#4410",
    ],
)
def test_talk_about_passwords_and_references_to_issues_pass(text):
    assert SCREEN.secret({"fact": text}) is None
